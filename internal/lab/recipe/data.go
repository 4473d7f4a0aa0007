package recipe

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/scratch"
)

// data is the recipe's tables, and the way back to how the setup left them.
type data struct {
	schema
	conn     *sql.Conn
	database string
	setup    []statement
	restores []string // for each table; nil if only running the setup again will do
	written  interleave.TableSet
}

func (d *data) runSetup(ctx context.Context) error {
	for _, s := range d.setup {
		if _, err := d.conn.ExecContext(ctx, s.sql); err != nil {
			return s.blame(err)
		}
	}
	_, err := d.conn.ExecContext(ctx, "COMMIT; UNLOCK TABLES")
	return err
}

// planRestores copies each table, and chooses the quickest way to put it back.
//
// A deleted row stays in its index until the server purges it, at a time of its own, and changes
// what the next run's statements lock. Only TRUNCATE removes it at once, but that takes ten times as long as a run.
func (d *data) planRestores(ctx context.Context, statements []statement) error {
	if d.opaque {
		return nil
	}
	d.restores = []string{}
	for i, t := range d.tables {
		name, columns := quote(t.name), strings.Join(t.columns, ", ")
		copied := fmt.Sprintf("lab_copy_%d", i)
		if _, err := d.conn.ExecContext(ctx, "CREATE TEMPORARY TABLE "+copied+" AS SELECT "+columns+" FROM "+name); err != nil {
			return err
		}
		empty := "TRUNCATE " + name + "; BEGIN"
		if t.set&d.appendOnly != 0 || !d.linked && t.isUpdatedInPlace(statements) {
			empty = "BEGIN; DELETE FROM " + name
		}
		d.restores = append(d.restores, fmt.Sprintf("%s; INSERT INTO %s (%s) SELECT * FROM %s; ", empty, name, columns, copied))
	}
	// A restore loses a counter that the setup has moved past its rows.
	before, err := d.definitions(ctx)
	if err != nil {
		return err
	}
	if d.written = interleave.Everything; slices.ContainsFunc(before, func(text string) bool { return strings.Contains(text, " AUTO_INCREMENT=") }) {
		if err := d.reset(ctx); err != nil {
			return err
		}
		after, err := d.definitions(ctx)
		if !slices.Equal(before, after) {
			d.restores = nil
		}
		return err
	}
	d.written = 0
	return nil
}

func (d *data) definitions(ctx context.Context) ([]string, error) {
	all := make([]string, len(d.tables))
	for i, t := range d.tables {
		if err := d.conn.QueryRowContext(ctx, "SHOW CREATE TABLE "+quote(t.name)).Scan(new(string), &all[i]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// reset undoes the last run. It leaves a snapshot open, which holds back the purge until the next run has ended.
func (d *data) reset(ctx context.Context) error {
	packet := "COMMIT; SET foreign_key_checks = 0, @lab_mode = @@sql_mode, sql_mode = 'NO_AUTO_VALUE_ON_ZERO'; "
	if d.restores == nil {
		if err := d.rebuild(ctx); err != nil {
			return err
		}
	}
	var restores strings.Builder
	for i, restore := range d.restores {
		if d.tables[i].set&d.written != 0 {
			restores.WriteString(restore)
		}
	}
	d.written = 0
	_, err := d.conn.ExecContext(ctx, packet+restores.String()+
		"COMMIT; SET foreign_key_checks = 1, sql_mode = @lab_mode; START TRANSACTION WITH CONSISTENT SNAPSHOT")
	return err
}

func (d *data) rebuild(ctx context.Context) error {
	name := quote(d.database)
	if _, err := d.conn.ExecContext(ctx, fmt.Sprintf("DROP DATABASE %[1]s; CREATE DATABASE %[1]s; USE %[1]s", name)); err != nil {
		return err
	}
	return d.runSetup(ctx)
}

// refuseOtherDatabases is for before the setup runs.
func refuseOtherDatabases(ctx context.Context, db scratch.Database, statements []statement) error {
	databases, err := scratch.Column[string](ctx, db,
		"SELECT LOWER(schema_name) FROM information_schema.schemata WHERE schema_name NOT IN ('information_schema', 'performance_schema')")
	if err != nil {
		return err
	}
	for _, s := range statements {
		if err := s.otherDatabase(databases); err != nil {
			return err
		}
	}
	return nil
}
