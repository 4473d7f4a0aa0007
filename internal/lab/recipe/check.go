package recipe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/scratch"
)

// minTries bounds `retry unless`. More sessions get a try each, which is all that a version check can need.
const minTries = 3

// Options say how to check a recipe.
type Options struct {
	Level    Level
	Limit    int           // of interleavings; 0 is none
	Timeout  time.Duration // 0 is none
	Progress func(interleave.Result, interleave.Outcome)

	unpruned, describeAll bool // for tests
}

type checker struct {
	options    Options
	recipe     Recipe
	db         scratch.Database
	data       *data
	sessions   []*session
	level      Level
	lockPrefix string
	tries      int
	opaque     bool // what a statement touches cannot be told, so nothing is pruned

	reached map[int]bool // lines
	gaveUp  int          // interleavings in which a session ran out of tries
}

// Check runs the recipe through every interleaving, in a scratch database on the server
// of dsn. If ctx ends during the search, the report says that it was cut short.
func (r Recipe) Check(ctx context.Context, dsn string, options Options) (report Report, err error) {
	if r.sessionCount() < 2 {
		return report, mistake(r.scripts[0].line, "one session has nothing to race against; write `-- session %s x2`", r.scripts[0].name)
	}
	if options.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.Timeout)
		defer cancel()
	}
	err = scratch.With(ctx, dsn, func(db scratch.Database) (err error) {
		c := &checker{
			options: options, recipe: r, db: db, level: options.Level, reached: map[int]bool{},
			lockPrefix: db.Name[len(db.Name)-8:], tries: max(minTries, r.sessionCount()),
		}
		report, err = c.run(ctx)
		return err
	})
	return report, err
}

func (c *checker) run(ctx context.Context) (Report, error) {
	watcher, err := interleave.NewWatcher(ctx, c.db)
	if err != nil {
		return Report{}, err
	}
	own, err := connect(ctx, c.db, RepeatableRead)
	if err != nil {
		return Report{}, err
	}
	defer own.close()
	// A slow setup or check would otherwise keep the database from being dropped.
	defer func() { _ = watcher.Kill(ctx, own.id) }()
	if err := c.prepare(ctx, own); err != nil {
		return Report{}, err
	}
	statements := c.recipe.sessionStatements()
	c.opaque = c.data.opaque || slices.ContainsFunc(statements, func(s statement) bool { return !s.isOrdinary() })
	watcher.ByTime = watcher.ByTime || slices.ContainsFunc(statements, func(s statement) bool { return s.tokens.At(0, "lock") })

	search := interleave.Search{Watcher: watcher, Start: c.start, Unpruned: c.options.unpruned, Limit: c.options.Limit, Progress: c.options.Progress}
	for _, script := range c.recipe.scripts {
		numbered := slices.ContainsFunc(script.all(), func(s statement) bool { return s.tokens.HasAny(sessionVariable, "connection_id") })
		for i := range script.count {
			c.sessions = append(c.sessions, &session{checker: c, script: script, number: len(c.sessions) + 1, conns: map[bool]*connection{}})
			search.Follows = append(search.Follows, i > 0 && !numbered)
		}
	}
	defer c.disconnect()
	found, err := search.Run(ctx)
	return c.report(found, watcher.ByTime), err
}

func (c *checker) prepare(ctx context.Context, own *connection) (err error) {
	statements := c.recipe.sessionStatements()
	var checks []statement
	for _, one := range c.recipe.checks {
		checks = append(checks, one.query)
	}
	if err := refuseOtherDatabases(ctx, c.db, slices.Concat(c.recipe.setup, statements, checks)); err != nil {
		return err
	}
	c.data = &data{conn: own.Conn, database: c.db.Name, setup: c.recipe.setup}
	if err := c.data.runSetup(ctx); err != nil {
		return err
	}
	if c.data.schema, err = readSchema(ctx, own.Conn, statements, checks); err != nil {
		return err
	}
	return c.data.planRestores(ctx, statements)
}

func (c *checker) start(ctx context.Context) (interleave.Trial, error) {
	steady := context.WithoutCancel(ctx)
	trial := interleave.Trial{Evaluate: c.evaluate, Close: func() error { return c.clean(steady) }}
	if err := c.data.reset(ctx); err != nil {
		return trial, err
	}
	for _, s := range c.sessions {
		for _, one := range s.script.all() {
			if s.conns[one.second] != nil {
				continue
			}
			conn, err := connect(ctx, c.db, c.level)
			if err != nil {
				return trial, err
			}
			s.conns[one.second] = conn
		}
		trial.Sessions = append(trial.Sessions, func(turns *interleave.Session) error { return s.run(steady, turns) })
	}
	return trial, nil
}

func (c *checker) clean(ctx context.Context) (err error) {
	for _, s := range c.sessions {
		c.data.written, s.written = c.data.written|s.written, 0
		for _, conn := range s.conns {
			err = errors.Join(err, conn.clean(ctx))
		}
	}
	if c.opaque || c.data.restores == nil { // a session may have changed its settings, or its database is about to go
		c.disconnect()
	}
	return err
}

func (c *checker) disconnect() {
	for _, s := range c.sessions {
		for _, conn := range s.conns {
			conn.close()
		}
		clear(s.conns)
	}
}

func (c *checker) evaluate(ctx context.Context, steps []interleave.Step) (outcome interleave.Outcome, err error) {
	for _, step := range steps {
		c.reached[step.Line] = true
		outcome.Contended = outcome.Contended || step.Result == interleave.Changed(0) || step.Result == "duplicate key"
	}
	if slices.ContainsFunc(c.sessions, func(s *session) bool { return s.gaveUp }) {
		c.gaveUp++
	}
	if c.opaque { // a session may have left tables locked
		if err := c.clean(ctx); err != nil {
			return outcome, err
		}
	}
	if _, err := c.data.conn.ExecContext(ctx, "COMMIT"); err != nil { // ends the snapshot
		return outcome, err
	}
	for _, one := range c.recipe.checks {
		// Each is run, so that a mistake in a later one is found.
		fault, err := c.runCheck(ctx, one)
		if err != nil {
			return outcome, err
		} else if outcome.Fault == "" {
			outcome.Fault = fault
		}
	}
	if outcome.Fault != "" || c.options.describeAll {
		outcome.Left, err = c.data.describe(ctx, c.data.conn, interleave.Everything)
	}
	return outcome, err
}

func (c *checker) runCheck(ctx context.Context, one check) (fault string, err error) {
	text, _ := one.query.withLockPrefix(c.lockPrefix)
	found, err := query(ctx, c.data.conn, text)
	switch {
	case err != nil:
		return "", one.query.blame(err)
	case len(found.columns) != 1 || found.count > 1:
		return "", mistake(one.query.line, "a check must give one value, not %d rows of %d columns", found.count, len(found.columns))
	case found.count == 0:
		return one.name + " (it gave no row)", nil
	case found.rows[0][0] == "NULL":
		return one.name + " (it gave NULL)", nil
	}
	// A count is refused: whether many rows or none would be right cannot be known.
	switch value, err := strconv.ParseFloat(found.rows[0][0], 64); {
	case err != nil || value != 0 && value != 1:
		return "", &Mistake{one.query.line, fmt.Sprintf("a check must give true or false, not %s; compare it with something", clip(found.rows[0][0]))}
	case value == 0:
		return one.name, nil
	default:
		return "", nil
	}
}
