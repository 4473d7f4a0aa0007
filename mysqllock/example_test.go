package mysqllock_test

import (
	"context"
	"database/sql"
	"errors"
	"log"
	"time"

	"github.com/shop/shop/mysqllock"
)

var (
	db     *sql.DB
	locker *mysqllock.Locker
)

func reindex(context.Context, int64) error { return nil }

func Example() {
	ctx := context.Background()
	db, err := sql.Open("mysql", "user:password@tcp(localhost:3306)/database")
	if err != nil {
		log.Fatal(err)
	}
	if err := mysqllock.CreateTables(ctx, db); err != nil {
		log.Fatal(err)
	}
	locker := mysqllock.New(db)
	err = locker.Do(ctx, "reindex", mysqllock.Options{Wait: time.Minute}, func(ctx context.Context) error {
		return reindex(ctx, mysqllock.Token(ctx))
	})
	if err != nil {
		log.Fatal(err)
	}
}

// Every host makes this call at three o'clock. One does the work, even if another's clock is minutes behind.
func ExampleLocker_Do_oncePerTick() {
	err := locker.Do(context.Background(), "nightly", mysqllock.Options{AtLeast: 10 * time.Minute}, func(ctx context.Context) error {
		return reindex(ctx, mysqllock.Token(ctx))
	})
	if err != nil && !errors.Is(err, mysqllock.ErrHeld) {
		log.Fatal(err)
	}
}

// The repository's mysqllock/peers/gocron uses a handle to be gocron's locker.
func ExampleLocker_Lock() {
	lock, err := locker.Lock(context.Background(), "reindex", mysqllock.Options{Wait: mysqllock.Forever})
	if err != nil {
		log.Fatal(err)
	}
	err = reindex(lock.Context(), lock.Token())
	if err := errors.Join(err, lock.Unlock()); err != nil {
		log.Fatal(err)
	}
}

// The row remembers the highest token, so a holder that has been replaced changes nothing.
func ExampleToken() {
	err := locker.Do(context.Background(), "report", mysqllock.Options{}, func(ctx context.Context) error {
		token := mysqllock.Token(ctx)
		_, err := db.ExecContext(ctx, "UPDATE report SET body = ?, token = ? WHERE id = 1 AND token <= ?", "All is well.", token, token)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
}
