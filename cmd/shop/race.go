package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/shop/shop/internal/lab/target"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lab"
	screens "github.com/shop/shop/internal/lab/console"
	"github.com/shop/shop/internal/lab/labpage"
	"github.com/shop/shop/internal/lab/scratch"
)

type raceCommand struct {
	Database `embed:""`

	Scenario string         `default:"oversell" enum:"oversell,order-status,sms" help:"What to race for: ${enum}."`
	Strategy []string       `placeholder:"NAME" help:"Strategies and flawed recipes to race. The default is all."`
	Batching string         `default:"both" enum:"both,off,on" help:"How the safe strategies run: ${enum}. Flawed recipes and sms never batch."`
	Settings lab.Settings   `embed:"" group:"Settings"`
	Request  target.Request `embed:"" group:"Your own service"`

	JSON    bool   `name:"json" help:"Print JSON."`
	Explain string `placeholder:"NAME" xor:"mode" help:"Search the interleavings of one strategy, or all, and show one statement by statement."`
	Serve   bool   `xor:"mode" help:"Keep the contenders up on loopback, for a load tool of your own."`
	Port    uint16 `default:"8090" help:"Port for --serve. 0 picks a free one."`
	Verbose bool   `help:"Show the nodes' log."`
}

func (r *raceCommand) Run(ctx context.Context, line *kong.Context, out console) error {
	plan, err := r.plan()
	if err == nil {
		err = r.checkTarget(line)
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		fmt.Fprintf(out.Err, "shop: --%v\n", refusal) // it begins with the flag's name
		return exitCode(2)
	}
	if r.Request.Target != "" {
		return r.raceTarget(ctx, out)
	}
	slog.SetDefault(slog.New(slog.DiscardHandler)) // a race provokes on purpose what a node would log
	if r.Verbose {
		slog.SetDefault(slog.New(slog.NewTextHandler(out.Err, nil)))
	}
	mode := r.race
	if r.Explain != "" {
		mode = r.explain
	} else if r.Serve {
		mode = r.serve
	}
	ctx, stop := outliveTerminal(ctx)
	defer stop()
	err = r.withDSN(ctx, func(dsn string) error {
		return lab.With(ctx, dsn, func(l *lab.Lab) error { return mode(ctx, l, plan, out) })
	})
	if errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	return err
}

// outliveTerminal keeps a closed terminal or pipe from killing the process before it has dropped its database.
func outliveTerminal(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if signal.Ignored(syscall.SIGHUP) { // under nohup
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

func (r *raceCommand) plan() (plan lab.Plan, err error) {
	if plan.Scenario, err = lab.FindScenario(r.Scenario); err != nil {
		return plan, err
	}
	names, flag, batching := r.Strategy, "strategy", r.Batching
	if r.Explain != "" {
		batching = "off"
		if r.Explain != "all" {
			names, flag = []string{r.Explain}, "explain"
		}
	}
	for _, name := range names {
		if _, err := plan.Scenario.Strategy(flag, name); err != nil {
			return plan, err
		}
	}
	plan.Settings = r.Settings
	plan.Contenders = slices.DeleteFunc(plan.Scenario.Contenders(), func(c lab.Contender) bool {
		unwanted := c.CanBatch() && batching != "both" && c.Batched != (batching == "on")
		return unwanted || len(names) > 0 && !slices.Contains(names, c.Name)
	})
	return plan, plan.Check(lab.Widest)
}

func (r *raceCommand) race(ctx context.Context, l *lab.Lab, plan lab.Plan, out console) error {
	screen := screens.NewScreen(out.Out)
	if r.JSON {
		screen = screens.NewScreen(io.Discard)
	}
	table := screens.NewTable(screen, screens.NewScreen(out.Err), plan, l)
	results, err := l.Race(ctx, plan, table)
	table.Close()
	if err == nil && r.JSON {
		err = lab.WriteJSON(out.Out, lab.RaceReport{Server: l.Server, Settings: plan.Settings, Results: results})
	}
	for _, result := range results {
		if result.Safe && result.Verdict != lab.Safe {
			err = errors.Join(err, fmt.Errorf("%s should be safe, and was judged: %s", result.Contender.Label(), result.Verdict))
		}
	}
	return err
}

func (r *raceCommand) explain(ctx context.Context, l *lab.Lab, plan lab.Plan, out console) error {
	var timelines []lab.Timeline
	if !r.JSON {
		fmt.Fprintln(out.Out, l.Server)
	}
	for _, c := range plan.Contenders {
		timeline, err := l.Explain(ctx, plan.Scenario, c.Strategy)
		if err != nil {
			return err
		}
		if timelines = append(timelines, timeline); !r.JSON {
			fmt.Fprintln(out.Out)
			screens.Timeline(screens.NewScreen(out.Out), timeline)
		}
	}
	if !r.JSON {
		return nil
	}
	return lab.WriteJSON(out.Out, struct {
		Server    scratch.Server `json:"server"`
		Timelines []lab.Timeline `json:"timelines"`
	}{l.Server, timelines})
}

func (r *raceCommand) serve(ctx context.Context, l *lab.Lab, plan lab.Plan, out console) error {
	return l.Serve(ctx, plan, int(r.Port), func(url string) {
		fmt.Fprintf(out.Out, "The lab is serving at %s\n%s\n\n", url, l.Server)
		for _, c := range plan.Contenders {
			fmt.Fprintf(out.Out, "  %s/%s/%s\n", url, c.ID(), plan.Scenario.Words.Call)
		}
		fmt.Fprintf(out.Out, "\nEach GET or POST is one call, with no token, key or body. To judge and to start again:\n\n"+
			"  curl %[1]s/%[2]s/verdict\n  curl -X POST %[1]s/%[2]s/reset\n\nCtrl-C stops, and drops the database %[3]s.\n",
			url, plan.Contenders[0].ID(), l.Database())
	})
}

// mountLab adds the lab page to a demo node. stop waits until a running race has dropped its database.
func mountLab(ctx context.Context, node *app.App) (stop func()) {
	return labpage.Mount(ctx, node.Router, node.Config.DSN, node.DB)
}
