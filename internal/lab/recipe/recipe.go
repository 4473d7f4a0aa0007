// Package recipe reads a file of SQL sessions and checks, and runs it through every interleaving.
package recipe

import (
	"fmt"
	"slices"

	"github.com/shop/shop/internal/lab/sqlscan"
)

// The limits of a recipe.
const (
	MaxBytes    = 1 << 20
	MaxSessions = 8
	maxLines    = 100 // statements and conditions of one session
)

// A Recipe is a parsed file.
type Recipe struct {
	Name    string
	Summary string // its opening comment
	Source  string

	setup   []statement
	scripts []script
	checks  []check
}

// A script is what each session of one kind runs.
type script struct {
	name          string
	line, count   int
	scalable      bool // its heading has a count, which WithSessions may change
	body, finally []statement
}

func (s script) all() []statement { return slices.Concat(s.body, s.finally) }

// hidesTransactions reports whether a connection may have a transaction, or table locks, that BEGIN would end.
func (s script) hidesTransactions() bool {
	return slices.ContainsFunc(s.all(), func(one statement) bool { return one.tokens.At(0, "call") || one.tokens.At(0, "lock") })
}

type check struct {
	name  string
	line  int
	query statement
}

// A condition says what follows when an expression is not true.
type condition string

const (
	stop  condition = "stop"
	retry condition = "retry"
)

// A statement is SQL, or a condition with the SELECT that evaluates it.
type statement struct {
	line      int
	text      string // as timelines show it
	sql       string
	tokens    sqlscan.Tokens // of sql
	condition condition
	second    bool // it runs on the session's second connection
}

// A Mistake is a fault of the file.
type Mistake struct {
	Line   int
	Detail string
}

func (m *Mistake) Error() string { return fmt.Sprintf("line %d: %s", m.Line, m.Detail) }

func mistake(line int, format string, args ...any) error {
	return &Mistake{line, fmt.Sprintf(format, args...)}
}

// WithSessions gives the recipe with another count for each session that has one, or for its only session.
func (r Recipe) WithSessions(count int) (Recipe, error) {
	r.scripts = slices.Clone(r.scripts)
	changed := false
	for i := range r.scripts {
		if s := &r.scripts[i]; s.scalable || len(r.scripts) == 1 {
			s.count, changed = count, true
		}
	}
	switch total := r.sessionCount(); {
	case !changed:
		return r, fmt.Errorf("needs a session with a count, such as `-- session %s x2`", r.scripts[0].name)
	case count < 1 || count > MaxSessions || total < 2 || total > MaxSessions:
		return r, fmt.Errorf("must make 2 to %d sessions in all", MaxSessions)
	}
	return r, nil
}

func (r Recipe) sessionCount() (total int) {
	for _, s := range r.scripts {
		total += s.count
	}
	return total
}

func (r Recipe) sessionStatements() (all []statement) {
	for _, s := range r.scripts {
		all = append(all, s.all()...)
	}
	return all
}
