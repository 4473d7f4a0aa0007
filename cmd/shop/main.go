// Shop is a stock-and-order service that never oversells, on MySQL alone.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Serve   serveCommand   `cmd:"" help:"Migrate the database and serve the storefront, the admin pages and the API."`
	Race    raceCommand    `cmd:"" help:"Race locking strategies in a scratch database, and see which oversell."`
	Check   checkCommand   `cmd:"" help:"Run your own SQL through every interleaving, and see whether it is safe."`
	Audit   auditCommand   `cmd:"" help:"Check stock against movements and orders. Exits 1 if they disagree."`
	Import  importCommand  `cmd:"" help:"Load products from a CSV or xlsx file: this shop's, Shopify's or WooCommerce's."`
	Export  exportCommand  `cmd:"" help:"Write products, orders, payments or movements as CSV to standard output."`
	Ship    shipCommand    `cmd:"" help:"Mark orders shipped from a file of tracking numbers."`
	Admin   adminCommand   `cmd:"" help:"Print a one-use link into the admin pages."`
	Token   tokenCommand   `cmd:"" help:"Create, list and revoke API tokens."`
	Lock    lockCommand    `cmd:"" help:"Run a command on one host at a time."`
	DB      dbCommand      `cmd:"" name:"db" help:"Run a client program, such as mysqldump, against the private server."`
	Migrate migrateCommand `cmd:"" help:"Bring the schema up to date."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

// commandActor is who histories name for a change made by a command.
const commandActor = "command line"

// A console is where a command writes: results to Out, everything else to Err.
type console struct{ Out, Err io.Writer }

// An exitCode ends the program with that code, and nothing more is said.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait
	os.Exit(run(ctx, os.Args[1:], console{os.Stdout, os.Stderr}))
}

func run(ctx context.Context, args []string, out console) int {
	parser := kong.Must(&commands{},
		kong.Name("shop"),
		kong.Description("A stock-and-order service that never oversells, on MySQL alone. Try: shop serve --demo"),
		kong.DefaultEnvars("SHOP"),
		kong.PostBuild(separateRaceVariables),
		kong.Writers(out.Out, out.Err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(out),
		kong.KindMapper(reflect.String, kong.MapperFunc(verbatim)),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(out.Err, "shop: %v (see --help)\n", err)
		return 2
	}
	err = command.Run()
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		fmt.Fprintln(out.Err, "shop:", err)
		return 1
	}
	return 0
}

// separateRaceVariables gives the flags of race variables of their own: its --strategy and --stock are not serve's and import's.
func separateRaceVariables(parser *kong.Kong) error {
	race := parser.Model.Children[slices.IndexFunc(parser.Model.Children, func(n *kong.Node) bool { return n.Name == "race" })]
	for _, flag := range race.Flags {
		if flag.Name != "dsn" && flag.Name != "data" {
			flag.Envs = []string{"SHOP_RACE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}
			flag.Tag.Envs = flag.Envs
		}
	}
	return nil
}

// verbatim keeps all the bytes of a path or an argument. kong would replace those that are not UTF-8.
func verbatim(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	target.SetString(token.String())
	return err
}
