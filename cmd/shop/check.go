package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/shop/shop/internal/lab"
	screens "github.com/shop/shop/internal/lab/console"
	"github.com/shop/shop/internal/lab/labpage"
	"github.com/shop/shop/internal/lab/recipe"
)

const (
	exitBroken    exitCode = 1
	exitNoVerdict exitCode = 2
	exitUndecided exitCode = 3
)

type checkCommand struct {
	Database `embed:""`

	Recipe    string        `arg:"" optional:"" name:"file-or-name" help:"A recipe file, or the name of one that ships with the shop."`
	Isolation string        `default:"repeatable-read" placeholder:"LEVEL" help:"read-uncommitted, read-committed, repeatable-read (the default) or serializable."`
	Sessions  *int          `placeholder:"N" help:"Replaces the count of each session that has one, as in x2."`
	Limit     uint32        `default:"100000" help:"Cut the search short after so many interleavings. 0 is never."`
	Timeout   time.Duration `default:"10m" help:"Cut the search short after so long. 0 is never."`
	JSON      bool          `name:"json" help:"Print JSON."`
	HTML      string        `name:"html" placeholder:"FILE" help:"Also write a report that needs no other file."`
	List      bool          `xor:"mode" help:"Name the recipes that ship with the shop."`
	Print     bool          `xor:"mode" help:"Print the recipe, to copy and change, and do not run it."`
}

func (c *checkCommand) Run(ctx context.Context, out console) error {
	if c.List {
		screens.Recipes(screens.NewScreen(out.Out), recipe.Shipped())
		return nil
	}
	verdict, err := c.check(ctx, out)
	if wrong, ok := errors.AsType[*recipe.Mistake](err); ok {
		err = fmt.Errorf("%s, %w", c.Recipe, wrong)
	}
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		fmt.Fprintln(out.Err, "shop: cut short before the search began")
		return exitUndecided
	case err != nil:
		fmt.Fprintln(out.Err, "shop:", err)
		return exitNoVerdict
	case verdict == recipe.Broken:
		return exitBroken
	case verdict == recipe.Incomplete:
		return exitUndecided
	}
	return nil
}

func (c *checkCommand) check(ctx context.Context, out console) (recipe.Verdict, error) {
	level, err := recipe.ParseLevel(c.Isolation)
	if err != nil {
		return "", fmt.Errorf("--isolation %w", err)
	}
	chosen, err := c.load()
	if err != nil {
		return "", err
	}
	if c.Print {
		_, err := io.WriteString(out.Out, chosen.Source)
		return "", err
	}
	ctx, stop := outliveTerminal(ctx)
	defer stop()
	var report recipe.Report
	err = c.withDSN(ctx, func(dsn string) (err error) {
		progress := screens.NewSearchProgress(screens.NewScreen(out.Err))
		defer progress.Close()
		report, err = chosen.Check(ctx, dsn, recipe.Options{Level: level, Limit: int(c.Limit), Timeout: c.Timeout, Progress: progress.Show})
		return err
	})
	if err != nil {
		return "", err
	}
	return report.Verdict, c.write(report, out)
}

// load prefers a file to a shipped recipe of the same name.
func (c *checkCommand) load() (chosen recipe.Recipe, err error) {
	if c.Recipe == "" {
		return chosen, errors.New("give a recipe file, or a name from `shop check --list`")
	}
	text, err := readStart(c.Recipe, recipe.MaxBytes+1)
	switch known, ships := recipe.Find(c.Recipe); {
	case err == nil:
		chosen, err = recipe.Parse(c.Recipe, string(text))
	case ships:
		chosen, err = known.Recipe, nil
	case errors.Is(err, os.ErrNotExist):
		err = fmt.Errorf("there is no file %s, and `shop check --list` has no recipe of that name", c.Recipe)
	}
	if err == nil && c.Sessions != nil {
		if chosen, err = chosen.WithSessions(*c.Sessions); err != nil {
			err = fmt.Errorf("--sessions %w", err)
		}
	}
	if err == nil && sameFile(c.HTML, c.Recipe) {
		err = errors.New("--html would overwrite the recipe")
	}
	return chosen, err
}

func readStart(path string, most int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, most))
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func (c *checkCommand) write(report recipe.Report, out console) error {
	if !c.JSON {
		screens.Report(screens.NewScreen(out.Out), report)
	} else if err := lab.WriteJSON(out.Out, report); err != nil {
		return err
	}
	if c.HTML == "" {
		return nil
	}
	var page bytes.Buffer
	if err := labpage.WriteReport(&page, report); err != nil {
		return err
	}
	return os.WriteFile(c.HTML, page.Bytes(), 0o666)
}
