package localdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shop/shop/internal/wait"
)

const (
	pollInterval = 25 * time.Millisecond
	// stopTimeout is how long a server may take to shut down before it is
	// killed, which costs a recovery at the next start and no data.
	stopTimeout = 2 * time.Minute
)

// folderUse is one process's use of a folder. Its lock files stay open, so that the server
// can still be stopped after the folder has been deleted.
type folderUse struct {
	folder folder
	users  *os.File // locked shared until leave
	server *os.File // holds the server's pid
}

// join waits for a server that is being stopped to be gone.
func join(ctx context.Context, f folder) (*folderUse, error) {
	users, err := f.openFile(usersLock)
	if err != nil {
		return nil, err
	}
	if err := poll(ctx, func() (bool, error) { return tryLock(users, syscall.LOCK_SH) }); err != nil {
		return nil, errors.Join(err, users.Close())
	}
	server, err := f.openFile(serverLock)
	if err != nil {
		return nil, errors.Join(err, users.Close())
	}
	return &folderUse{folder: f, users: users, server: server}, nil
}

// leave stops the server if no other user remains.
func (s *folderUse) leave() (err error) {
	defer func() { err = errors.Join(err, unlock(s.users), s.users.Close(), s.server.Close()) }()

	// Unlocking first keeps two users that leave at once from each seeing the other.
	if err := unlock(s.users); err != nil {
		return err
	}
	if last, err := tryLock(s.users, syscall.LOCK_EX); err != nil || !last {
		return err
	}
	if err := s.stopServer(); err != nil {
		return err
	}
	return s.folder.removeSocket()
}

func (s *folderUse) stopServer() error {
	err := s.signalUntilGone(syscall.SIGTERM)
	if errors.Is(err, context.DeadlineExceeded) {
		err = s.signalUntilGone(syscall.SIGKILL)
	}
	if err != nil {
		return fmt.Errorf("stop the database server: %w", err)
	}
	return nil
}

// signalUntilGone repeats the signal, because a server that is still starting can miss it.
func (s *folderUse) signalUntilGone(sig syscall.Signal) error {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	var sent time.Time
	return poll(ctx, func() (bool, error) {
		if running, err := s.serverRunning(); err != nil || !running {
			return true, err
		}
		if pid, err := s.serverPID(); err == nil && time.Since(sent) > 5*time.Second {
			sent = time.Now()
			_ = syscall.Kill(-pid, sig) // the lock, not this result, tells when it is gone
		}
		return false, nil
	})
}

func (s *folderUse) serverRunning() (bool, error) {
	free, err := tryLock(s.server, syscall.LOCK_SH)
	if err != nil || !free {
		return true, err
	}
	return false, unlock(s.server)
}

func (s *folderUse) serverPID() (int, error) {
	text, err := io.ReadAll(io.NewSectionReader(s.server, 0, 32))
	if err != nil {
		return 0, err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || pid <= 1 {
		return 0, errors.New("the database server is not running")
	}
	return pid, nil
}

func (f folder) openFile(name string) (*os.File, error) {
	return os.OpenFile(f.path(name), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
}

// tryLock uses flock(2), whose locks belong to the open file and so pass to child processes.
func tryLock(file *os.File, how int) (bool, error) {
	err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, os.NewSyscallError("flock", err)
}

func unlock(file *os.File) error {
	return os.NewSyscallError("flock", syscall.Flock(int(file.Fd()), syscall.LOCK_UN))
}

// poll calls step until it is done or fails.
func poll(ctx context.Context, step func() (done bool, err error)) error {
	for {
		if done, err := step(); done || err != nil {
			return err
		}
		if !wait.Sleep(ctx, pollInterval) {
			return context.Cause(ctx)
		}
	}
}
