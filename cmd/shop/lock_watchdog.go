package main

import (
	"encoding/binary"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// watchdogName is the argv[0] that turns this executable into a watchdog. It
// does not say "shop", so that whoever kills shop by name spares it.
const watchdogName = "lock-watchdog"

func init() {
	if len(os.Args) == 1 && os.Args[0] == watchdogName {
		watchGroup()
	}
}

// A watchdog is a process that leads the command's process group, and kills that
// group when shop cannot: because it was killed, or is frozen while its lease runs out.
type watchdog struct {
	cmd      *exec.Cmd
	lifeline io.Writer // the kernel closes it if shop dies
}

func startWatchdog() (*watchdog, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if runtime.GOOS == "linux" {
		self = "/proc/self/exe" // Linux names a process after its file
	}
	w := &watchdog{cmd: &exec.Cmd{Path: self, Args: []string{watchdogName}, SysProcAttr: &syscall.SysProcAttr{Setpgid: true}}}
	if w.lifeline, err = w.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	ready, err := w.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := w.cmd.Start(); err != nil {
		return nil, err
	}
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		w.killGroup()
		return nil, err
	}
	return w, nil
}

// group cannot come to mean another group, since its leader is reaped last.
func (w *watchdog) group() int { return w.cmd.Process.Pid }

// allow gives the group this much time, from now.
func (w *watchdog) allow(d time.Duration) { _ = binary.Write(w.lifeline, binary.NativeEndian, d) }

func (w *watchdog) signalGroup(s syscall.Signal) { _ = syscall.Kill(-w.group(), s) }

func (w *watchdog) killGroup() {
	w.signalGroup(syscall.SIGKILL)
	_ = w.cmd.Wait()
}

// watchGroup is the whole life of a watchdog process.
func watchGroup() {
	signal.Ignore(passedSignals...)
	signal.Ignore(syscall.SIGTTIN, syscall.SIGTTOU)
	suspended := make(chan os.Signal, 1)
	signal.Notify(suspended, syscall.SIGTSTP)
	group := -os.Getpid()
	go func() {
		for range suspended { // Ctrl-Z would leave the lock held, and the terminal with nobody to read it
			_ = syscall.Kill(group, syscall.SIGCONT)
		}
	}()
	kill := func() { _ = syscall.Kill(group, syscall.SIGKILL) }
	_, _ = os.Stdout.WriteString("\n")

	deadline := time.AfterFunc(time.Minute, kill)
	var allowed time.Duration
	for binary.Read(os.Stdin, binary.NativeEndian, &allowed) == nil {
		deadline.Reset(allowed)
	}
	kill()
	os.Exit(1)
}
