// Command gocron shows mysqllock as gocron's distributed locker. Start it in several
// terminals with one DSN, and each tick is printed in only one of them:
//
//	go run ./gocron 'user:password@tcp(localhost:3306)/database'
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/go-co-op/gocron/v2"
	_ "github.com/go-sql-driver/mysql"

	"github.com/shop/shop/mysqllock"
)

// cronLocker is a gocron.Locker.
type cronLocker struct {
	locker *mysqllock.Locker
	opts   mysqllock.Options
}

func (c cronLocker) Lock(ctx context.Context, job string) (gocron.Lock, error) {
	lock, err := c.locker.Lock(ctx, job, c.opts)
	if err != nil {
		return nil, err // gocron skips this run
	}
	return cronLock{lock}, nil
}

type cronLock struct{ lock *mysqllock.Lock }

func (c cronLock) Unlock(context.Context) error { return c.lock.Unlock() }

// schedule runs task every two seconds, on one of the hosts, until ctx ends.
func schedule(ctx context.Context, dsn string, task func()) error {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := mysqllock.CreateTables(ctx, db); err != nil {
		return err
	}
	// AtLeast must be longer than the hosts' clocks differ, and shorter than the time between ticks.
	locker := cronLocker{mysqllock.New(db), mysqllock.Options{AtLeast: 1500 * time.Millisecond}}
	scheduler, err := gocron.NewScheduler(gocron.WithDistributedLocker(locker))
	if err != nil {
		return err
	}
	if _, err := scheduler.NewJob(gocron.CronJob("*/2 * * * * *", true), gocron.NewTask(task), gocron.WithName("report")); err != nil {
		return err
	}
	scheduler.Start()
	<-ctx.Done()
	return scheduler.Shutdown()
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gocron DSN")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := schedule(ctx, os.Args[1], func() { fmt.Println("tick at", time.Now().Format(time.TimeOnly)) })
	if stop(); err != nil {
		log.Fatal(err)
	}
}
