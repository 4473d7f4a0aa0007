package lab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/sqlscan"
	"github.com/shop/shop/internal/lab/tap"
	"github.com/shop/shop/internal/store"
)

// A Step is one line of a timeline.
type Step = interleave.Step

const duplicateKey = "duplicate key"

func statementStep(s *tap.Statement) Step {
	sql := interpolate(strings.Join(strings.Fields(s.SQL), " "), s.Args)
	return Step{Kind: interleave.SQLStep, Query: s.Name, SQL: sql, Text: shorten(s, sql)}
}

// A reply is what a caller was answered.
type reply struct {
	status        int
	body          []byte
	orderID, word string
}

func newReply(status int, body []byte) reply {
	var order api.Order
	var problem api.Problem
	// Each reply is one or the other, and leaves the other empty.
	_, _ = json.Unmarshal(body, &order), json.Unmarshal(body, &problem)
	return reply{status, body, order.ID, cmp.Or(problem.Code, string(order.Status), "accepted")}
}

func (r reply) step() Step {
	return Step{Kind: interleave.ReplyStep, Status: r.status, Text: fmt.Sprintf("%d %s", r.status, r.word)}
}

func resultOf(s *tap.Statement) string {
	switch {
	case store.IsDeadlock(s.Err):
		return "deadlock"
	case store.IsDuplicate(s.Err):
		return duplicateKey
	case s.Err != nil:
		return s.Err.Error()
	case s.Name == tap.Begin || s.Name == tap.Commit || s.Name == tap.Rollback || s.Columns == nil && isBookkeeping(s):
		return ""
	case s.Columns == nil:
		return interleave.Changed(min(s.Affected, 1)) // an upsert counts its one row twice
	case len(s.Rows) == 0:
		return "no row"
	case s.Name == "GuardListAhead":
		return "the name is taken"
	}
	var values []string
	for i, column := range s.Columns {
		if slices.Contains(decisiveColumns, column) {
			values = append(values, column+" = "+sqlscan.Literal(s.Rows[0][i]))
		}
	}
	return strings.Join(values, ", ")
}
