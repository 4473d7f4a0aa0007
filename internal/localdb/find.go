package localdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// Flavor is a kind of server. Neither can open the other's files.
type Flavor string

// The supported flavors.
const (
	MySQL   Flavor = "MySQL"
	MariaDB Flavor = "MariaDB"
)

func (f Flavor) dirName() string { return strings.ToLower(string(f)) }

// oldest is the first supported major and minor version of each flavor.
var oldest = map[Flavor][]int{MySQL: {8, 0}, MariaDB: {10, 6}}

// BinaryEnv is the environment variable that names the server to use.
const BinaryEnv = "SHOP_MYSQLD"

// Binary is an installed server program.
type Binary struct {
	Path   string
	Flavor Flavor
}

// Find returns the server that Open would use for a new folder.
func Find(ctx context.Context) (Binary, error) { return find(ctx, "") }

// FindFlavor returns a server of the given flavor, even if another is preferred.
func FindFlavor(ctx context.Context, flavor Flavor) (Binary, error) {
	if bin, err := find(ctx, flavor); err == nil {
		return bin, nil
	}
	return search(ctx, searchDirs(), flavor)
}

// find looks for a server of the wanted flavor, or of any if want is empty.
func find(ctx context.Context, want Flavor) (Binary, error) {
	if path := os.Getenv(BinaryEnv); path != "" {
		bin, err := inspect(ctx, path, want)
		if err != nil {
			return Binary{}, fmt.Errorf("%s: %w", BinaryEnv, err)
		}
		return bin, nil
	}
	return search(ctx, searchDirs(), want)
}

func search(ctx context.Context, dirs []string, want Flavor) (Binary, error) {
	var rejected strings.Builder
	for _, dir := range dirs {
		for _, name := range []string{"mysqld", "mariadbd"} {
			path := filepath.Join(dir, name)
			if !filepath.IsAbs(path) || !exists(path) {
				continue
			}
			bin, err := inspect(ctx, path, want)
			if err == nil {
				return bin, nil
			}
			if line := err.Error() + "\n"; !strings.Contains(rejected.String(), line) {
				rejected.WriteString(line)
			}
		}
	}
	return Binary{}, fmt.Errorf("no usable database server is installed.\n%sInstall one with\n\n\t%s\n\nor set %s to the path of one",
		rejected.String(), installCommand(want), BinaryEnv)
}

func searchDirs() []string {
	dirs := append(filepath.SplitList(os.Getenv("PATH")), "/usr/sbin", "/usr/libexec", "/usr/local/mysql/bin")
	for _, brew := range []string{"/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"} {
		dirs = append(dirs, brew+"/bin", brew+"/opt/mysql@8.4/bin")
	}
	if prefix, err := cachePrefix(); err == nil {
		dirs = append(dirs, filepath.Join(prefix, "bin"))
	}
	return dirs
}

// cachePrefix is where scripts/install.sh has micromamba put MySQL.
func cachePrefix() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "shop", "mysql"), err
}

var versionPattern = regexp.MustCompile(`\sVer (\d+)\.(\d+)\.\S+`)

// inspect asks the program what it is, since "mysqld" is often MariaDB.
func inspect(ctx context.Context, path string, want Flavor) (Binary, error) {
	path, err := exec.LookPath(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return Binary{}, err
	}
	out, err := exec.CommandContext(ctx, path, "--no-defaults", "--version").Output()
	match := versionPattern.FindStringSubmatch(string(out))
	if err != nil || match == nil {
		return Binary{}, errors.Join(fmt.Errorf("%s does not report a MySQL or MariaDB version", path), err)
	}
	bin := Binary{Path: path, Flavor: MySQL}
	if strings.Contains(match[0], "MariaDB") {
		bin.Flavor = MariaDB
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	if need := oldest[bin.Flavor]; slices.Compare([]int{major, minor}, need) < 0 {
		return Binary{}, fmt.Errorf("%s is %s %d.%d, and shop needs %d.%d or later", path, bin.Flavor, major, minor, need[0], need[1])
	}
	if want != "" && bin.Flavor != want {
		return Binary{}, fmt.Errorf("%s is %s, but this data folder was made by %s and opens only with it", path, bin.Flavor, want)
	}
	return bin, nil
}

// installCommand suits the package managers of this machine.
func installCommand(want Flavor) string {
	has := func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	}
	sudo := "sudo "
	if os.Geteuid() == 0 {
		sudo = ""
	}
	brew := has("brew") || runtime.GOOS == "darwin"
	switch {
	case want != MariaDB && has("micromamba"):
	case want != MySQL && has("apt-get"):
		return sudo + "apt-get install mariadb-server-core mariadb-client"
	case want != MySQL && has("dnf"):
		return sudo + "dnf install mariadb-server"
	case want == MariaDB:
		return "brew install mariadb"
	case brew:
		return "brew install mysql@8.4"
	}
	prefix, _ := cachePrefix()
	return "micromamba create -y -p '" + strings.ReplaceAll(prefix, "'", `'\''`) + "' -c conda-forge mysql-server=8.4 mysql-client=8.4"
}
