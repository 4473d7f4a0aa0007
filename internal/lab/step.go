package lab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/tap"
	"github.com/shop/shop/internal/store"
)

// A Step is one line of a timeline.
type Step = interleave.Step

// The kinds of step.
const (
	CallStep  = interleave.CallStep
	SQLStep   = interleave.SQLStep
	StallStep = interleave.StallStep
	ReplyStep = interleave.ReplyStep
)

func statementStep(s *tap.Statement) Step {
	sql := interpolate(strings.Join(strings.Fields(s.SQL), " "), s.Args)
	return Step{Kind: SQLStep, Query: s.Name, SQL: sql, Text: shorten(s, sql), Result: resultOf(s)}
}

func replyStep(caller string, status int, body []byte) Step {
	var order api.Order
	var problem api.Problem
	// Each reply is one or the other, and leaves the other empty.
	_, _ = json.Unmarshal(body, &order), json.Unmarshal(body, &problem)
	return Step{Caller: caller, Kind: ReplyStep, Status: status, Text: fmt.Sprintf("%d %s", status, cmp.Or(problem.Code, string(order.Status), "accepted"))}
}

func resultOf(s *tap.Statement) string {
	switch {
	case store.IsLockTimeout(s.Err):
		return "the row is locked"
	case store.IsDuplicate(s.Err):
		return "duplicate key"
	case s.Err != nil:
		return s.Err.Error()
	case s.Name == tap.Begin || s.Name == tap.Commit || s.Name == tap.Rollback || s.Columns == nil && slices.Contains(asides, s.Name):
		return ""
	case s.Columns == nil && s.Affected == 0:
		return "no row changed"
	case s.Columns == nil:
		return "1 row changed"
	case len(s.Rows) == 0:
		return "no row"
	}
	var values []string
	for i, column := range s.Columns {
		if slices.Contains(telling, column) {
			values = append(values, column+" = "+literal(s.Rows[0][i]))
		}
	}
	return strings.Join(values, ", ")
}
