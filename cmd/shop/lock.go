package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/shop/shop/internal/schema"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/mysqllock"
)

// The codes of sysexits.h and of the shell.
const (
	exitLockLost      exitCode = 69
	exitLockHeld      exitCode = 75
	exitNotExecutable exitCode = 126
	exitNotFound      exitCode = 127
	exitBySignal      exitCode = 128 // plus the signal's number
	exitInterrupted   exitCode = 130
)

type lockCommand struct {
	Run  lockRunCommand  `cmd:"" help:"Run a command while holding a lock. Exits with the command's code, 75 if the lock is held, or 69 if it was lost."`
	List lockListCommand `cmd:"" help:"List the locks that are held."`
}

type lockRunCommand struct {
	Database
	Kind    mysqllock.Kind `default:"unique-index" enum:"unique-index,cas,for-update" help:"How to lock: ${enum}. All kinds exclude each other."`
	TTL     time.Duration  `name:"ttl" default:"15s" help:"How long the lease outlives a host that has died. It is renewed, so the command may take longer. for-update has none."`
	Wait    time.Duration  `placeholder:"DURATION" help:"How long to wait for a lock that is held. The default is not to wait."`
	AtLeast time.Duration  `placeholder:"DURATION" help:"Keep the lock for this long even if the command ends sooner, so that a host whose clock is behind does not run it again."`
	Name    string         `arg:"" help:"The lock's name: 1 to 255 bytes, compared exactly."`
	Command []string       `arg:"" help:"The command and its arguments, after --. It finds the fencing token in SHOP_LOCK_TOKEN."`
}

func (c *lockRunCommand) Run(ctx context.Context, out console) error {
	opts := mysqllock.Options{Kind: c.Kind, TTL: c.TTL, Wait: c.Wait, AtLeast: c.AtLeast}
	if err := opts.Check(c.Name); err != nil {
		return err
	}
	// Before the lock is taken, or a host that lacks the program would use up everybody's turn.
	if _, err := exec.LookPath(c.Command[0]); err != nil {
		fmt.Fprintln(out.Err, "shop:", err)
		if errors.Is(err, fs.ErrPermission) {
			return exitNotExecutable
		}
		return exitNotFound
	}
	if c.Data == "" { // a new database in whatever folder cron starts in would exclude nobody
		if err := c.checkFolder(); err != nil {
			return err
		}
	}
	err := c.forLocks(ctx, func(db *sql.DB) error {
		if err := mysqllock.CreateTables(ctx, db); err != nil {
			return err
		}
		return c.runLocked(ctx, mysqllock.New(db), opts, out)
	})
	switch {
	case errors.Is(err, mysqllock.ErrHeld):
		fmt.Fprintf(out.Err, "shop: lock %q is held\n", c.Name)
		return exitLockHeld
	case errors.Is(err, mysqllock.ErrLost):
		fmt.Fprintf(out.Err, "shop: lock %q was lost, so the command may not have finished: %v\n", c.Name, err)
		return exitLockLost
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	}
	return err
}

func (c *lockRunCommand) runLocked(ctx context.Context, locker *mysqllock.Locker, opts mysqllock.Options, out console) error {
	// A signal ends the wait for the lock. After that, signals are the command's business.
	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	commit := context.AfterFunc(ctx, giveUp)
	var code exitCode
	err := locker.Do(waiting, c.Name, opts, func(held context.Context) (err error) {
		signals, stop := catchSignals()
		defer stop()
		if !commit() {
			<-held.Done()
			return held.Err()
		}
		code, err = supervise(held, c.Command, opts.Notice(), signals, out)
		return err
	})
	if err != nil {
		return err
	}
	// A database that only cron uses has nobody else to sweep it. What this run leaves, the next will take.
	sweeping, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = locker.Sweep(sweeping)
	return code
}

// forLocks runs fn on any database, a shop's or not, and migrates nothing.
func (d Database) forLocks(ctx context.Context, fn func(*sql.DB) error) error {
	return d.withDSN(ctx, func(dsn string) error {
		if err := schema.CheckLocks(ctx, dsn); err != nil {
			return err
		}
		return withDB(ctx, dsn, func(db *store.DB) error { return fn(db.Pool()) })
	})
}

type lockListCommand struct{ Database }

func (c *lockListCommand) Run(ctx context.Context, out console) error {
	if err := c.checkFolder(); err != nil {
		return err
	}
	return c.forLocks(ctx, func(db *sql.DB) error {
		held, err := mysqllock.New(db).List(ctx)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(out.Out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "SCOPE\tNAME\tKIND\tSTATE\tTOKEN\tHOLDER\tSINCE\tUNTIL")
		for _, l := range held {
			state, until := "running", "-"
			if l.Released {
				state = "finished"
			}
			if !l.Until.IsZero() {
				until = l.Until.Format(time.RFC3339)
			}
			// Quoted, since a trailing space or a line break is part of a name.
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\t%s\t%s\n",
				l.Scope, strconv.Quote(l.Name), l.Kind, state, l.Token, l.Holder, l.Since.Format(time.RFC3339), until)
		}
		return table.Flush()
	})
}
