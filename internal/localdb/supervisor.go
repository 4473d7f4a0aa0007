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
	// supervisorName is the argv[0] that turns an executable into a supervisor.
	supervisorName = "shop-database-keeper"
	// readyReport is what a supervisor prints when the server answers. Anything else is an error.
	readyReport = "ready"

	watchInterval   = 250 * time.Millisecond
	maxRestartPause = time.Minute
)

// Checking argv[0] in init makes every program that can call Open, test binaries
// included, able to be its own supervisor.
func init() {
	if len(os.Args) == 2 && os.Args[0] == supervisorName {
		supervise(&folderUse{folder: folder(os.Args[1]), users: inherit(3, usersLock), server: inherit(4, serverLock)})
		os.Exit(0)
	}
}

func inherit(fd int, name string) *os.File {
	syscall.CloseOnExec(fd) // the server must not count as a user of the folder
	return os.NewFile(uintptr(fd), name)
}

// supervisor is the user's end of a supervisor process.
type supervisor struct {
	cmd    *exec.Cmd
	stdin  io.Closer // the kernel closes it if the user dies
	report io.Reader
}

func startSupervisor(s *folderUse) (*supervisor, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path:       self,
		Args:       []string{supervisorName, string(s.folder)},
		ExtraFiles: []*os.File{s.users, s.server},
		// A session of its own keeps the terminal's Ctrl-C and hang-up away.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	// A binary built with -race would otherwise sleep for a second as it exits.
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	sup := &supervisor{cmd: cmd}
	if sup.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if sup.report, err = cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	return sup, cmd.Start()
}

func (sup *supervisor) awaitServer(ctx context.Context) error {
	stop := context.AfterFunc(ctx, func() { _ = sup.stdin.Close() })
	report, err := io.ReadAll(sup.report)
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

// stop tells the supervisor to leave, and waits until it has.
func (sup *supervisor) stop() {
	_ = sup.stdin.Close()
	_ = sup.cmd.Wait()
}

// supervise is the main function of a supervisor process.
func supervise(s *folderUse) {
	syscall.Umask(0o077)
	// Reporting to a user that has died must not end the supervisor.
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
func watch(ctx context.Context, s *folderUse) {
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

// logf adds a line to the server's log, since a supervisor has no terminal.
func (f folder) logf(format string, args ...any) {
	log, err := f.openFile(serverLog)
	if err != nil {
		return
	}
	defer log.Close()
	_, _ = fmt.Fprintf(log, "%s [shop] %s\n", time.Now().UTC().Format(time.RFC3339), fmt.Sprintf(format, args...))
}
