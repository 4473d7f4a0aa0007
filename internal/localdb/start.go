package localdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-sql-driver/mysql"
)

const (
	// startTimeout leaves room for crash recovery on a slow disk.
	startTimeout       = 10 * time.Minute
	errUnknownDatabase = 1049
)

// ensureServer returns when the folder's server answers, whoever started it.
func (f folder) ensureServer(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout,
		fmt.Errorf("the server did not answer on %s in %v: see %s", f.socket(), startTimeout, f.path(serverLog)))
	defer cancel()
	if err := f.makeSocketDir(); err != nil {
		return err
	}
	var exited <-chan error // nil until this process has started a server
	return poll(ctx, func() (done bool, err error) {
		if exited == nil {
			if exited, err = f.startIfStopped(ctx); err != nil {
				return false, err
			}
		}
		select {
		case err := <-exited:
			return false, errors.Join(errors.New("the server stopped while starting"), err)
		default:
			return f.ready(ctx)
		}
	})
}

// ready reports whether the server answers, and creates the database if it is missing.
func (f folder) ready(ctx context.Context) (bool, error) {
	// Not simply CREATE DATABASE IF NOT EXISTS: that would queue behind open
	// transactions, and a running sale would queue behind it.
	err := f.exec(ctx, Database, "DO 0")
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == errUnknownDatabase {
		err = f.exec(ctx, "", "CREATE DATABASE IF NOT EXISTS "+Database)
	}
	// SQLSTATE 08S01 is a server that is shutting down; any other refusal will last.
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && string(refusal.SQLState[:]) != "08S01" {
		return false, err
	}
	return err == nil, nil
}

func (f folder) exec(ctx context.Context, database, statement string) error {
	connector, err := mysql.NewConnector(f.config(database))
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	_, err = db.ExecContext(ctx, statement)
	return err
}

// startIfStopped returns a nil channel if a server is running or starting already.
func (f folder) startIfStopped(ctx context.Context) (exited <-chan error, err error) {
	lock, err := f.openFile(serverLock)
	if err != nil {
		return nil, err
	}
	defer lock.Close() // without unlocking: the server's copy holds the lock from here on
	if stopped, err := tryLock(lock, syscall.LOCK_EX); err != nil || !stopped {
		return nil, err
	}
	bin, err := find(ctx, f.flavor())
	if err != nil {
		return nil, err
	}
	if err := errors.Join(resetDir(f.path(tempDir)), f.resetSocket()); err != nil {
		return nil, err
	}
	if f.flavor() == "" {
		if err := f.initialize(ctx, bin, lock); err != nil {
			return nil, fmt.Errorf("set up %s: %w", bin.Flavor, err)
		}
	}
	_, exited, err = f.spawn(lock, f.dataDir(bin.Flavor), bin.serveCommand(f.socket()))
	return exited, err
}

// initialize builds the system tables aside and renames them into place, so
// that an interrupted first start leaves nothing that looks like data.
func (f folder) initialize(ctx context.Context, bin Binary, lock *os.File) error {
	command, err := bin.InitCommand(commonFlags)
	if err != nil {
		return err
	}
	if err := resetDir(f.path(initDir)); err != nil {
		return err
	}
	pid, exited, err := f.spawn(lock, f.path(initDir), command)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		_ = syscall.Kill(-pid, syscall.SIGKILL)
		return context.Cause(ctx)
	case err := <-exited:
		if err != nil {
			return err
		}
	}
	if err := os.Rename(f.path(initDir), f.dataDir(bin.Flavor)); err != nil {
		return err
	}
	// If a power cut undid the rename, the next start would wipe real orders.
	dir, err := os.Open(string(f))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// spawn runs command in dir, as the leader of a new process group that holds lock.
func (f folder) spawn(lock *os.File, dir string, command []string) (pid int, exited <-chan error, err error) {
	log, err := f.openFile(serverLog)
	if err != nil {
		return 0, nil, err
	}
	defer log.Close()
	logStart, err := log.Seek(0, io.SeekEnd)
	if err = errors.Join(err, lock.Truncate(0)); err != nil {
		return 0, nil, err
	}
	// The child writes its own pid, so no crash of ours can leave it running unrecorded.
	cmd := exec.Command("/bin/sh", append([]string{"-c", `echo $$ >&3 && exec "$@"`, "sh"}, command...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = dir, log, log, []*os.File{lock}
	cmd.Env = append(cmd.Environ(), "UMASK=0600", "UMASK_DIR=0700") // modes, despite their names
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return 0, nil, err
	}
	result := make(chan error, 1)
	go func() {
		err := cmd.Wait()
		if err != nil {
			err = fmt.Errorf("%s: %w; %s says:\n%s", command[0], err, log.Name(), excerpt(log.Name(), logStart))
		}
		result <- err
	}()
	return cmd.Process.Pid, result, nil
}

// excerpt returns what explains a failure among the lines written to a log after offset.
func excerpt(path string, offset int64) string {
	const maxLines = 15
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(text[min(offset, int64(len(text))):])), "\n")
	first := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "ERROR") })
	if first < 0 {
		first = max(0, len(lines)-maxLines)
	}
	return strings.Join(lines[first:min(first+maxLines, len(lines))], "\n")
}

func resetDir(path string) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return os.Mkdir(path, 0o700)
}
