package recipe

import (
	"strconv"
	"strings"
	"testing"

	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/scratch"
	"github.com/shop/shop/internal/lab/sqlscan"
	"github.com/shop/shop/internal/test/testdb"
	"github.com/shop/shop/internal/test/timelinetest"
)

// replay types a timeline into plain connections, and expects the check to end as it did in the search.
func replay(t *testing.T, r Recipe, report Report) {
	t.Helper()
	ctx := t.Context()
	err := scratch.With(ctx, testdb.ServerDSN(t), func(db scratch.Database) error {
		for _, s := range r.setup {
			if _, err := db.ExecContext(ctx, s.sql); err != nil {
				return err
			}
		}
		timelinetest.Replay(t, db, report.Isolation.SQL(), report.Timeline, func(step interleave.Step, rows int64) string {
			text, _ := statement{sql: step.SQL, tokens: sqlscan.Scan(step.SQL)}.withLockPrefix(db.Name[len(db.Name)-8:])
			return strings.NewReplacer(rowsVariable, strconv.FormatInt(rows, 10), sessionVariable, strconv.Itoa(step.Column()+1)).Replace(text)
		})
		var holds bool
		err := db.QueryRowContext(ctx, r.checks[0].query.sql).Scan(&holds)
		if holds != (report.Verdict == Safe) {
			t.Errorf("at %s the verdict is %s, but after its timeline the check gives %v", report.Isolation, report.Verdict, holds)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
