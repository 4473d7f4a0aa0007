package recipe

import (
	"slices"
	"strings"

	"github.com/shop/shop/internal/lab/sqlscan"
)

// The variables that every session is given.
const (
	rowsVariable    = "@rows"
	sessionVariable = "@session"
)

var (
	dataVerbs    = []string{"select", "with", "insert", "replace", "update", "delete", "do", "set", "call"}
	sessionVerbs = slices.Concat(dataVerbs, []string{"begin", "start", "commit", "rollback", "savepoint", "release", "lock", "unlock"})
	schemaVerbs  = []string{"create", "alter", "drop", "truncate", "rename", "analyze"}
	// serverObjects outlive a database, or act by themselves.
	serverObjects = []string{"database", "schema", "user", "role", "event", "server", "tablespace", "instance"}

	isolationVariables = []string{"transaction_isolation", "@@transaction_isolation", "tx_isolation", "@@tx_isolation"}
)

// allowedIn keeps a slip from reaching beyond the scratch database, since each statement runs many times.
func (s statement) allowedIn(where section) error {
	t, verb := s.tokens, s.tokens.Verb()
	switch changesSchema := slices.Contains(schemaVerbs, verb); {
	case verb == "use" || changesSchema && slices.ContainsFunc(serverObjects, func(o string) bool { return t.At(1, o) || t.At(1, "or", "replace", o) }):
		return mistake(s.line, "leave this statement out: a recipe runs in a scratch database, and changes nothing else")
	case verb == "set" && (t.HasAny("global", "persist", "persist_only", "@@global", "@@persist", "@@persist_only") || t.At(1, "password")),
		t.Has("into", "outfile"), t.Has("into", "dumpfile"):
		return mistake(s.line, "a recipe may not change the server")
	case changesSchema && where != inSetup:
		return mistake(s.line, "%s belongs under `-- setup`", strings.ToUpper(verb))
	case !changesSchema && !slices.Contains(sessionVerbs, verb) || verb == "start" && !t.At(1, "transaction"):
		return mistake(s.line, "%.40q is not a statement that a recipe can run", s.text)
	case verb == "set" && t.HasAny("autocommit", "@@autocommit"):
		return mistake(s.line, "leave autocommit on, and write BEGIN")
	case where == inSetup && verb == "set" && (t.Has("isolation", "level") || t.HasAny(isolationVariables...)):
		return mistake(s.line, "the sessions would not get this level; give it with --isolation, or set it in a session")
	case where != inSetup && t.Has("found_rows", "("):
		return mistake(s.line, "write %s for FOUND_ROWS()", rowsVariable)
	case where == inSetup && t.Has("get_lock", "("):
		return mistake(s.line, "GET_LOCK must stand in a session, where its name can be seen")
	case where != inSetup && t.HasAny(";"):
		return mistake(s.line, "only the setup may have a ; inside a statement")
	}
	return nil
}

func (r Recipe) validate(lastLine int) error {
	switch {
	case len(r.scripts) == 0:
		return mistake(lastLine, "there is no session; begin one with `-- session NAME x2`")
	case len(r.checks) == 0:
		return mistake(lastLine, "there is no check; add `-- check WHAT MUST HOLD` and a SELECT that gives true if it does")
	}
	for _, s := range r.scripts {
		if err := s.validate(); err != nil {
			return err
		}
	}
	for _, c := range r.checks {
		if c.query.sql == "" {
			return mistake(c.line, "this check has no SELECT; begin a comment with # instead")
		}
		if used := c.query.variables(); len(used) > 0 {
			return mistake(c.query.line, "a check cannot see a session's %s; have the session insert it into a table", used[0])
		}
	}
	return nil
}

func (s script) validate() error {
	all := s.all()
	if len(s.body) == 0 || len(all) > maxLines {
		return mistake(s.line, "session %s must have 1 to %d statements", s.name, maxLines)
	}
	known := map[string]bool{rowsVariable: true, sessionVariable: true}
	open := map[bool]int{} // the line of each connection's BEGIN
	for _, one := range all {
		for _, name := range one.assigned() {
			known[name] = true
		}
		if one.begins() {
			open[one.second] = one.line
		} else if one.ends() {
			open[one.second] = 0
		}
	}
	if line := max(open[false], open[true]); line > 0 {
		return mistake(line, "session %s never ends this transaction; add COMMIT or ROLLBACK", s.name)
	}
	for _, one := range all {
		for _, name := range one.variables() {
			if !known[name] {
				return mistake(one.line, "session %s never sets %s", s.name, name)
			}
		}
	}
	return nil
}

// otherDatabase refuses a name such as shop.product, unless shop is also a table or an alias of the statement.
func (s statement) otherDatabase(databases []string) error {
	for _, name := range databases {
		alias := false
		for i, t := range s.tokens {
			alias = alias || t.Kind == sqlscan.Word && t.Text == name && !s.tokens.At(i+1, ".")
		}
		if s.tokens.Has(name, ".") && !alias {
			return mistake(s.line, "%s is another database on this server; a recipe may use only the tables of its setup", name)
		}
	}
	return nil
}
