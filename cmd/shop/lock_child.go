package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shop/shop/mysqllock"
)

// passedSignals go on to the command.
var passedSignals = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2}

func catchSignals() (signals <-chan os.Signal, stop func()) {
	caught := make(chan os.Signal, len(passedSignals))
	for _, s := range passedSignals {
		if !signal.Ignored(s) { // under nohup, the command must inherit that
			signal.Notify(caught, s)
		}
	}
	return caught, func() { signal.Stop(caught) }
}

// supervise runs a command in a process group of its own, and leaves nothing of
// that group running. If held ends, that takes at most half the notice.
func supervise(held context.Context, command []string, notice time.Duration, signals <-chan os.Signal, out console) (exitCode, error) {
	dog, err := startWatchdog()
	if err != nil {
		return 0, fmt.Errorf("start the watchdog: %w", err)
	}
	defer func() {
		left := groupMembers(dog.group())
		dog.killGroup()
		if len(left) > 0 {
			fmt.Fprintf(out.Err, "shop: killed what the command left running, since nothing may outlive the lock: processes %v\n", left)
		}
	}()
	extendDeadline := func() { dog.allow(mysqllock.TimeLeft(held) - notice/4) }
	extendDeadline()
	if held.Err() != nil {
		return 0, context.Cause(held)
	}

	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, out.Out, out.Err
	cmd.Env = append(os.Environ(), fmt.Sprint("SHOP_LOCK_TOKEN=", mysqllock.Token(held)))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: dog.group(), Foreground: ownsTerminal()}
	if cmd.SysProcAttr.Foreground {
		defer takeTerminalBack()
	}
	done, err := startInGroup(cmd, notice)
	if err != nil {
		return 0, err
	}

	beat := time.NewTicker(notice / 8)
	defer beat.Stop()
	var overdue <-chan time.Time
	for lost := held.Done(); ; {
		select {
		case code := <-done:
			return code, context.Cause(held)
		case s := <-signals:
			dog.signalGroup(s.(syscall.Signal))
		case <-beat.C:
			extendDeadline()
		case <-lost:
			dog.signalGroup(syscall.SIGTERM)
			lost, overdue = nil, time.After(notice/2)
		case <-overdue:
			return 0, context.Cause(held)
		}
	}
}

// startInGroup starts cmd, and reports its exit code once the rest of its group has
// ended too, or has had the time to. A shell dies of a signal at once, while
// the program that it started may still be cleaning up.
func startInGroup(cmd *exec.Cmd, patience time.Duration) (<-chan exitCode, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	done := make(chan exitCode, 1)
	go func() {
		_ = cmd.Wait() // the status says it all
		for end := time.Now().Add(patience); len(groupMembers(cmd.SysProcAttr.Pgid)) > 0 && time.Now().Before(end); {
			time.Sleep(50 * time.Millisecond)
		}
		if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
			done <- exitBySignal + exitCode(status.Signal())
		} else {
			done <- exitCode(status.ExitStatus())
		}
	}()
	return done, nil
}

// ownsTerminal reports whether the command should get the terminal, without which
// it could not prompt. At the head of a pipeline, a pager may need it more.
func ownsTerminal() bool {
	if out, err := os.Stdout.Stat(); err != nil || out.Mode()&os.ModeNamedPipe != 0 {
		return false
	}
	foreground, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}

func takeTerminalBack() {
	signal.Ignore(syscall.SIGTTOU) // or asking from the background would stop this process
	_ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCSPGRP, syscall.Getpgrp())
}
