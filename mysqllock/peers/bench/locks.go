package main

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"time"

	"github.com/bsm/redislock"
	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"

	"github.com/shop/shop/mysqllock"
)

const (
	ttl      = 15 * time.Second
	poolSize = 64
)

// A lockFunc waits for a name, and gives the function that releases it.
type lockFunc func(ctx context.Context, name string) (unlock func() error, err error)

// A contender is one row of the table. Its address is a DSN or a Redis socket.
type contender struct {
	title, address string
	open           func(address string) (lockFunc, error)
}

func contenders(s servers) []contender {
	return []contender{
		{"`mysqllock`", s.dsn, openMySQLLock},
		{"redsync, Redis flushing", s.flushing, openRedsync},
		{"redislock, Redis flushing", s.flushing, openRedislock},
		{"redsync, Redis not flushing", s.volatile, openRedsync},
		{"redislock, Redis not flushing", s.volatile, openRedislock},
		{"`GET_LOCK`", s.dsn, openGetLock},
	}
}

func openDB(dsn string) (*sql.DB, error) {
	db, err := sql.Open("mysql", dsn)
	if err == nil {
		db.SetMaxIdleConns(poolSize)
	}
	return db, err
}

func openMySQLLock(dsn string) (lockFunc, error) {
	db, err := openDB(dsn)
	if err != nil {
		return nil, err
	}
	locker := mysqllock.New(db)
	return func(ctx context.Context, name string) (func() error, error) {
		lock, err := locker.Lock(ctx, name, mysqllock.Options{TTL: ttl, Wait: mysqllock.Forever})
		return lock.Unlock, err
	}, mysqllock.CreateTables(context.Background(), db)
}

func openGetLock(dsn string) (lockFunc, error) {
	db, err := openDB(dsn + "?interpolateParams=true")
	return func(ctx context.Context, name string) (func() error, error) {
		conn, err := db.Conn(ctx)
		if err != nil {
			return nil, err
		}
		call := func(query string) error {
			var ok bool
			if err := conn.QueryRowContext(ctx, query, name).Scan(&ok); err != nil || ok {
				return err
			}
			return errors.New("refused: " + query)
		}
		return func() error { return errors.Join(call("SELECT RELEASE_LOCK(?)"), conn.Close()) }, call("SELECT GET_LOCK(?, 60)")
	}, err
}

func openRedis(socket string) *redis.Client {
	return redis.NewClient(&redis.Options{Network: "unix", Addr: socket, PoolSize: poolSize})
}

// openRedsync keeps the library's own pauses between tries, of 50 to 250 ms.
func openRedsync(socket string) (lockFunc, error) {
	locks := redsync.New(goredis.NewPool(openRedis(socket)))
	return func(ctx context.Context, name string) (func() error, error) {
		mutex := locks.NewMutex(name, redsync.WithExpiry(ttl), redsync.WithTries(math.MaxInt))
		return func() error { _, err := mutex.UnlockContext(ctx); return err }, mutex.LockContext(ctx)
	}, nil
}

// openRedislock tries every 10 ms. The library has no default but to give up.
func openRedislock(socket string) (lockFunc, error) {
	locks := redislock.New(openRedis(socket))
	return func(ctx context.Context, name string) (func() error, error) {
		lock, err := locks.Obtain(ctx, name, ttl, &redislock.Options{RetryStrategy: redislock.LinearBackoff(10 * time.Millisecond)})
		return func() error { return lock.Release(ctx) }, err
	}, nil
}
