package localdb

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"github.com/go-sql-driver/mysql"
)

// What a data folder holds, besides the server's files in a folder named after its flavor.
const (
	usersLock  = "shop.lock" // made first, so it also marks the folder as ours
	serverLock = "server.lock"
	serverLog  = "server.log"
	socketName = "mysql.sock"
	initDir    = "init"
	tempDir    = "tmp"
)

// maxPath leaves room for table names within the servers' limit of 512 bytes a path.
const maxPath = 400

// folder is the absolute path of a data folder, free of symbolic links.
type folder string

// claim makes dir a data folder, or checks that it is one.
func claim(dir string) (folder, error) {
	if dir == "" {
		return "", errors.New("no data folder given")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	abs, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if abs, err = filepath.EvalSymlinks(abs); err != nil {
		return "", err
	}
	if len(abs) > maxPath {
		return "", fmt.Errorf("the full path has %d bytes, and the server allows %d: choose a shorter one", len(abs), maxPath)
	}
	f := folder(abs)
	if err := f.checkOurs(); err != nil {
		return "", err
	}
	return f, os.Chmod(abs, 0o700)
}

func (f folder) checkOurs() error {
	info, err := os.Stat(string(f))
	if err != nil {
		return err
	}
	if !ownedByUs(info) {
		return errors.New("the folder belongs to another user: run shop as its owner, or choose another folder")
	}
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return err
	}
	// A new volume, or a folder that Finder has shown, counts as empty.
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == "lost+found" || e.Name() == ".DS_Store"
	})
	if len(entries) > 0 && !exists(f.path(usersLock)) {
		return errors.New("the folder is not empty and is not a shop's data folder: choose a new or empty one")
	}
	return nil
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// dataDir is where a server of the given flavor keeps its files.
func (f folder) dataDir(flavor Flavor) string { return f.path(flavor.dirName()) }

// flavor is the kind of server that made the folder, or "" before the first start.
func (f folder) flavor() Flavor {
	for _, flavor := range []Flavor{MySQL, MariaDB} {
		if exists(f.dataDir(flavor)) {
			return flavor
		}
	}
	return ""
}

// usableSocket matches paths that fit in a socket address (103 bytes on macOS,
// 107 on Linux) and that need no escaping in a DSN.
var usableSocket = regexp.MustCompile(`^[\w ./-]{1,103}$`)

// socketDir is the folder itself if its path allows. Otherwise it is under /tmp
// rather than $TMPDIR, because all users of the folder must agree on it.
func (f folder) socketDir() string {
	if usableSocket.MatchString(f.path(socketName)) {
		return string(f)
	}
	sum := sha256.Sum256([]byte(f))
	return fmt.Sprintf("/tmp/shop-%d-%x", os.Geteuid(), sum[:12])
}

func (f folder) socket() string { return filepath.Join(f.socketDir(), socketName) }

// makeSocketDir makes sure that nobody else can reach or replace the socket.
func (f folder) makeSocketDir() error {
	dir := f.socketDir()
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || !ownedByUs(info) || info.Mode().Perm() != 0o700 {
		return fmt.Errorf("%s is needed for the socket, but is not a folder private to this user: remove it", dir)
	}
	return nil
}

// resetSocket clears what a crashed server left, and links an outside socket
// into the folder so that people find it under the same name.
func (f folder) resetSocket() error {
	for _, stale := range []string{f.path(socketName), f.socket(), f.socket() + ".lock"} {
		if err := os.RemoveAll(stale); err != nil {
			return err
		}
	}
	if f.socketDir() == string(f) {
		return nil
	}
	return os.Symlink(f.socket(), f.path(socketName))
}

// removeSocket undoes makeSocketDir and resetSocket.
func (f folder) removeSocket() error {
	err := os.RemoveAll(f.path(socketName))
	if f.socketDir() != string(f) && f.makeSocketDir() == nil {
		err = errors.Join(err, os.RemoveAll(f.socketDir()))
	}
	return err
}

// config has no password: the owner-only folder around the socket is the access control.
func (f folder) config(database string) *mysql.Config {
	cfg := mysql.NewConfig()
	cfg.User, cfg.Net, cfg.Addr, cfg.DBName = "root", "unix", f.socket(), database
	return cfg
}

func ownedByUs(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
