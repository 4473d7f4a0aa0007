package main

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"
)

// A task is one process's part of a measurement. It is sent to the process's standard input.
type task struct {
	DSN, Flushing, Volatile string
	Contender               int
	Callers, Names          int
	Work                    time.Duration
	Start, End              time.Time
}

// runProcesses runs a task in several processes at once, and gives each lock's wait.
func runProcesses(ctx context.Context, t task, processes int) ([]time.Duration, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return gather(processes, func(int) (waits []time.Duration, err error) {
		cmd := exec.CommandContext(ctx, self, "-worker")
		cmd.Stderr = os.Stderr
		in, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
			return nil, err
		}
		err = errors.Join(gob.NewEncoder(in).Encode(t), gob.NewDecoder(out).Decode(&waits), cmd.Wait())
		return waits, err
	})
}

// work is the whole life of a worker process. Locks that are asked for before the start warm it up.
func work(ctx context.Context) error {
	var t task
	if err := gob.NewDecoder(os.Stdin).Decode(&t); err != nil {
		return err
	}
	c := contenders(servers{t.DSN, t.Flushing, t.Volatile})[t.Contender]
	lock, err := c.open(c.address)
	if err != nil {
		return err
	}
	waits, err := gather(t.Callers, func(caller int) (waits []time.Duration, err error) {
		name := fmt.Sprint("name-", caller%t.Names)
		for asked := time.Now(); asked.Before(t.End); asked = time.Now() {
			unlock, err := lock(ctx, name)
			if err != nil {
				return nil, err
			}
			if taken := time.Now(); taken.After(t.Start) {
				waits = append(waits, taken.Sub(asked))
			}
			time.Sleep(t.Work)
			if err := unlock(); err != nil {
				return nil, err
			}
		}
		return waits, nil
	})
	if err != nil {
		return err
	}
	return gob.NewEncoder(os.Stdout).Encode(waits)
}

// gather calls fn n times at once, and joins the results.
func gather(n int, fn func(i int) ([]time.Duration, error)) ([]time.Duration, error) {
	results, errs := make([][]time.Duration, n), make([]error, n)
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { results[i], errs[i] = fn(i) })
	}
	all.Wait()
	return slices.Concat(results...), errors.Join(errs...)
}
