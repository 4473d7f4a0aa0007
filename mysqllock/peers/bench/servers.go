package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/shop/shop/internal/localdb"
)

// servers are the addresses of a MySQL that flushes every commit, a Redis that flushes every write, and one that keeps nothing.
type servers struct{ dsn, flushing, volatile string }

// withServers starts the servers in the cache folder, since a temporary folder may be in memory, where a flush costs nothing.
func withServers(ctx context.Context, fn func(servers) error) (err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(cache, "shop"), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Join(cache, "shop"), "lockbench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	mysql, err := localdb.Open(ctx, filepath.Join(dir, "mysql"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, mysql.Close()) }()
	s := servers{flushing: filepath.Join(dir, "flushing"), volatile: filepath.Join(dir, "volatile")}
	s.dsn, _, _ = strings.Cut(mysql.DSN(), "?") // the driver's default settings
	for socket, appendOnly := range map[string]string{s.flushing: "yes", s.volatile: "no"} {
		redis := exec.Command("redis-server", "--port", "0", "--unixsocket", socket, "--dir", dir,
			"--save", "", "--appendonly", appendOnly, "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0")
		if err := redis.Start(); err != nil {
			return err
		}
		defer func() { _ = redis.Process.Kill(); _ = redis.Wait() }()
		if err := awaitSocket(socket); err != nil {
			return err
		}
	}
	fmt.Fprintln(os.Stderr, "started", mysql.Flavor(), "and Redis in", dir)
	return fn(s)
}

func awaitSocket(path string) (err error) {
	for range 500 {
		if _, err = os.Stat(path); err == nil {
			return nil
		}
		time.Sleep(20 * time.Millisecond)
	}
	return fmt.Errorf("redis-server did not start: %w", err)
}
