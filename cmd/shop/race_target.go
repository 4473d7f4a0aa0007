package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/lab/target"
)

// raceTarget needs no database.
func (r *raceCommand) raceTarget(ctx context.Context, out console) error {
	result, err := r.Request.Race(ctx, r.crowd())
	switch {
	case err != nil:
		return exitInterrupted
	case r.JSON:
		err = lab.WriteJSON(out.Out, result)
	default:
		fmt.Fprintf(out.Out, "%d calls: %d accepted, %d refused, %d failed\n", result.Calls, result.Accepted, result.Refused, result.Failed)
		for _, status := range slices.Sorted(maps.Keys(result.Statuses)) {
			fmt.Fprintf(out.Out, "  %s  %d\n", status, result.Statuses[status])
		}
		fmt.Fprintf(out.Out, "%s: stock %d, sold %d; %s\n", result.Verdict, result.Stock, result.Sold, result.Why)
	}
	if err != nil || result.Verdict == target.NotObserved {
		return err
	} else if result.Verdict == target.Oversold {
		return exitBroken
	}
	return exitUndecided
}

func (r *raceCommand) crowd() target.Crowd {
	return target.Crowd{Stock: r.Settings.Stock, Quantity: r.Settings.Quantity, Buyers: r.Settings.Buyers, Concurrency: r.Settings.Concurrency[0]}
}

// checkTarget refuses flags that do not go with --target, or that mean nothing without it.
func (r *raceCommand) checkTarget(line *kong.Context) error {
	stockGiven := slices.ContainsFunc(line.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "stock" }) || os.Getenv("SHOP_RACE_STOCK") != ""
	switch {
	case r.Request.Target == "" && (r.Request.Body != "" || len(r.Request.Header) > 0 || r.Request.Accepted != ""):
		return fault.Invalid("target", "is needed with --body, --header and --accepted")
	case r.Request.Target == "":
		return nil
	case !stockGiven:
		return fault.Invalid("stock", "must say how many units the target has")
	case len(r.Settings.Concurrency) > 1:
		return fault.Invalid("concurrency", "must be one number with --target, whose stock cannot be reset")
	default:
		return r.Request.Check(r.crowd())
	}
}
