package localdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/shop/shop/internal/wait"
)

const (
	// keeperName is the argv[0] that turns an executable into a keeper.
	keeperName = "shop-database-keeper"
	// readyReport is what a keeper prints when the server answers. Anything else is an error.
	readyReport = "ready"

	watchInterval   = 250 * time.Millisecond
	maxRestartPause = time.Minute
)

// Taking over in init makes every program that can call Open, test binaries
// included, able to be its own keeper.
func init() {
	if len(os.Args) == 2 && os.Args[0] == keeperName {
		keep(&share{folder: folder(os.Args[1]), users: inherit(3, usersLock), server: inherit(4, serverLock)})
		os.Exit(0)
	}
}

func inherit(fd int, name string) *os.File {
	syscall.CloseOnExec(fd) // the server must not count as a user of the folder
	return os.NewFile(uintptr(fd), name)
}

// keeper is the user's end of a keeper process.
type keeper struct {
	cmd      *exec.Cmd
	lifeline io.Closer // the kernel closes it if the user dies
	report   io.Reader
}

func startKeeper(s *share) (*keeper, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path:       self,
		Args:       []string{keeperName, string(s.folder)},
		ExtraFiles: []*os.File{s.users, s.server},
		// A session of its own keeps the terminal's Ctrl-C and hang-up away.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	// A binary built with -race would otherwise sleep for a second as it exits.
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	k := &keeper{cmd: cmd}
	if k.lifeline, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if k.report, err = cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	return k, cmd.Start()
}

func (k *keeper) awaitServer(ctx context.Context) error {
	stop := context.AfterFunc(ctx, func() { _ = k.lifeline.Close() })
	report, err := io.ReadAll(k.report)
	switch {
	case !stop():
		return context.Cause(ctx)
	case err != nil:
		return err
	case len(report) == 0:
		return errors.New("the process that starts the server was killed")
	case string(report) != readyReport:
		return errors.New(string(report))
	}
	return nil
}

// dismiss tells the keeper to leave, and waits until it has.
func (k *keeper) dismiss() {
	_ = k.lifeline.Close()
	_ = k.cmd.Wait()
}

// keep is the whole life of a keeper process.
func keep(s *share) {
	syscall.Umask(0o077)
	// Reporting to a user that has died must not end the keeper.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, userGone := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		userGone()
	}()

	err := s.folder.ensureServer(ctx)
	report := readyReport
	if err != nil {
		report = err.Error()
	}
	_, _ = os.Stdout.WriteString(report)
	_ = os.Stdout.Close()

	if err == nil {
		watch(ctx, s)
	}
	if err := s.leave(); err != nil {
		s.folder.logf("%v", err)
	}
}

// watch restarts the server whenever it is found dead, until ctx ends.
func watch(ctx context.Context, s *share) {
	for pause := watchInterval; wait.Sleep(ctx, pause); {
		if running, _ := s.serverRunning(); running {
			pause = watchInterval
			continue
		}
		s.folder.logf("the server stopped while in use; starting it again")
		if err := s.folder.ensureServer(ctx); err != nil {
			s.folder.logf("%v", err)
			pause = min(2*pause, maxRestartPause)
		} else {
			pause = watchInterval
		}
	}
}

// logf adds a line to the server's log, the only place where a keeper can be heard.
func (f folder) logf(format string, args ...any) {
	log, err := f.openLog()
	if err != nil {
		return
	}
	defer log.Close()
	_, _ = fmt.Fprintf(log, "%s [shop] %s\n", time.Now().UTC().Format(time.RFC3339), fmt.Sprintf(format, args...))
}

func (f folder) openLog() (*os.File, error) {
	return os.OpenFile(f.path(serverLog), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
}
