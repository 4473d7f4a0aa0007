package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/shop/shop/internal/localdb"
)

type dbCommand struct {
	Data string   `placeholder:"DIR" help:"Folder of the private server. The default is shop-data."`
	New  bool     `help:"Make the folder, and refuse one that holds a shop already. For restoring a backup."`
	Tool string   `arg:"" help:"The client program, such as mysql, mysqldump, mariadb or mariadb-dump."`
	Args []string `arg:"" optional:"" help:"Its arguments. Put -- before the program, and leave out the connection options."`
}

func (d *dbCommand) Run(ctx context.Context, out console) error {
	folder := Database{Data: d.Data}.folder()
	switch exists := localdb.Exists(folder); {
	case exists && d.New:
		return fmt.Errorf("%s holds a shop already; name a new folder", folder)
	case !exists && !d.New:
		return fmt.Errorf("there is no shop in %s; name its folder with --data, or add --new to restore into it", folder)
	}
	server, err := localdb.Open(ctx, folder)
	if err != nil {
		return err
	}
	err = d.runTool(ctx, server, out)
	if closeErr := server.Close(); closeErr != nil {
		return closeErr
	}
	return err
}

func (d *dbCommand) runTool(ctx context.Context, server *localdb.Server, out console) error {
	tool, err := server.Tool(ctx, d.Tool, d.Args...)
	if err != nil {
		return err
	}
	tool.Stdin, tool.Stdout, tool.Stderr = os.Stdin, out.Out, out.Err
	tool.Cancel = func() error { return tool.Process.Signal(syscall.SIGTERM) }
	err = tool.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exitCode(exit.ExitCode())
	}
	return err
}
