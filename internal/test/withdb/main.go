// Withdb runs a command with SHOP_TEST_DSN naming a throwaway database server,
// so that all the packages of a test run use one. It also sets
// SHOP_TEST_MYSQLD if MySQL is installed. It keeps values that are already set.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/shop/shop/internal/localdb"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withdb:", err)
		os.Exit(1)
	}
}

func run(args []string) (err error) {
	if len(args) == 0 {
		return errors.New("usage: withdb COMMAND [ARG]")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdin, os.Stdout, os.Stderr, os.Environ()

	if os.Getenv("SHOP_TEST_MYSQLD") == "" {
		if bin, err := localdb.FindFlavor(ctx, localdb.MySQL); err == nil {
			cmd.Env = append(cmd.Env, "SHOP_TEST_MYSQLD="+bin.Path)
		}
	}
	if os.Getenv("SHOP_TEST_DSN") != "" {
		return cmd.Run()
	}

	dir, err := os.MkdirTemp("", "shop-test-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	srv, err := localdb.Open(ctx, dir)
	if err != nil {
		return err
	}
	fmt.Printf("Testing against %s in %s\n", srv.Flavor(), dir)
	cmd.Env = append(cmd.Env, "SHOP_TEST_DSN="+srv.DSN())
	return errors.Join(cmd.Run(), srv.Close())
}
