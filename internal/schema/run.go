package schema

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

var reportEvery = 5 * time.Second

type progress = dbgen.MigrationProgressSaveParams

// A runner takes the steps of one migration, each exactly once.
type runner struct {
	conn      *sql.Conn
	batchRows int
	saved     progress

	rowsDone, rowsEstimate atomic.Int64 // of a step in batches, for the log
}

func (r *runner) run(ctx context.Context, version int, steps migration) error {
	row, err := dbgen.New(r.conn).MigrationProgressGet(ctx, int64(version))
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	r.saved = progress{Version: int64(version), StepsDone: row.StepsDone, TablesBefore: row.TablesBefore, RowsDone: row.RowsDone, LastKey: row.LastKey}
	for i := int(row.StepsDone); i < len(steps); i++ {
		s := steps[i]
		stop := r.report(slog.With("version", version, "step", fmt.Sprintf("%d/%d", i+1, len(steps)), "statement", s.String()))
		switch {
		case s.ddl:
			err = r.changeTables(ctx, s)
		case s.table != "":
			err = r.changeRowsInBatches(ctx, s)
		default:
			err = r.commit(ctx, s.sql, r.nextStep())
		}
		if stop(); err != nil {
			return fmt.Errorf("version %d, at %q: %w", version, s, err)
		}
	}
	return nil
}

func (r *runner) nextStep() progress {
	return progress{Version: r.saved.Version, StepsDone: r.saved.StepsDone + 1}
}

// report logs a step for as long as it runs, unless it is quick.
func (r *runner) report(log *slog.Logger) (stop func()) {
	r.rowsEstimate.Store(0)
	began, ticker, done := time.Now(), time.NewTicker(reportEvery), make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			line := log.With("elapsed", time.Since(began).Round(time.Second))
			if estimate := r.rowsEstimate.Load(); estimate > 0 {
				rows := r.rowsDone.Load()
				line = line.With("rows", rows, "of_about", max(rows, estimate))
			}
			line.Info("migrating")
		}
	})
	return func() {
		ticker.Stop()
		close(done)
		reporter.Wait()
	}
}

// commit runs a statement that changes rows, if one is given, and saves the progress in the same transaction.
func (r *runner) commit(ctx context.Context, statement string, next progress) error {
	next.LastKey = append([]byte{}, next.LastKey...) // nil would be NULL
	attempt := func() error {
		tx, err := r.conn.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		if statement != "" {
			if _, err := tx.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		if err := dbgen.New(tx).MigrationProgressSave(ctx, next); err != nil {
			return err
		}
		return tx.Commit()
	}
	err := attempt()
	for store.IsDeadlock(err) { // with a node that is still selling
		err = attempt()
	}
	if err == nil {
		r.saved = next
	}
	return err
}

// changeTables runs DDL, which is atomic but cannot share a transaction with its record.
// So it first saves how its tables are defined: if they differ after an interruption, it ran.
func (r *runner) changeTables(ctx context.Context, s step) error {
	before, err := r.digestTables(ctx, s)
	if err != nil {
		return err
	}
	if r.saved.TablesBefore != "" && r.saved.TablesBefore != before {
		return r.commit(ctx, "", r.nextStep())
	}
	mark := r.saved
	mark.TablesBefore = before
	if err := r.commit(ctx, "", mark); err != nil {
		return err
	}
	if _, err := r.conn.ExecContext(ctx, s.sql); err != nil {
		// The operator may alter these tables to mend the cause, and that must not pass for the step.
		if after, _ := r.digestTables(ctx, s); after == before {
			mark.TablesBefore = ""
			err = errors.Join(err, r.commit(ctx, "", mark))
		}
		return err
	}
	return r.commit(ctx, "", r.nextStep())
}

var (
	word = regexp.MustCompile(`\w+`)
	// Inserts move this part of a definition.
	nextAutoIncrement = regexp.MustCompile(` AUTO_INCREMENT=\d+`)
)

// digestTables digests the definitions of the tables that a step names.
func (r *runner) digestTables(ctx context.Context, s step) (string, error) {
	tables, err := queryText(ctx, r.conn, "SHOW TABLES")
	if err != nil {
		return "", err
	}
	words, digest := word.FindAllString(s.sql, -1), sha256.New()
	for _, table := range tables {
		if !slices.Contains(words, table[0]) {
			continue
		}
		definition, err := queryText(ctx, r.conn, "SHOW CREATE TABLE `"+table[0]+"`")
		if err != nil {
			return "", err
		}
		digest.Write([]byte(nextAutoIncrement.ReplaceAllString(definition[0][1], "")))
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}
