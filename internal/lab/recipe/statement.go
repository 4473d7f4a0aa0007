package recipe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shop/shop/internal/lab/sqlscan"
)

var lockFunctions = []string{"get_lock", "release_lock", "is_free_lock", "is_used_lock"}

func (s statement) begins() bool { return s.tokens.At(0, "begin") || s.tokens.At(0, "start") }

func (s statement) ends() bool {
	return (s.tokens.At(0, "commit") || s.tokens.At(0, "rollback")) && !s.tokens.HasAny("to") && !s.tokens.Has("and", "chain")
}

func (s statement) isSelect() bool {
	verb := s.tokens.Verb()
	return verb == "select" || verb == "with" && !s.tokens.Has("delete", "from") && !s.tokens.HasAny("set")
}

func (s statement) returnsRows() bool { return s.isSelect() && !s.tokens.HasAny("into") }

// isOrdinary reports whether the statement's effects can be told from the tables that it names.
func (s statement) isOrdinary() bool {
	switch s.tokens.Verb() {
	case "call":
		return false
	case "set":
		return len(s.tokens) > 1 && s.tokens[1].Kind == sqlscan.Variable &&
			!slices.ContainsFunc(s.tokens, func(t sqlscan.Token) bool { return strings.HasPrefix(t.Text, "@@") || t.Text == "session" })
	default:
		return s.begins() || s.ends() || slices.Contains(dataVerbs, s.tokens.Verb())
	}
}

// looksBeforeWriting reports whether a write may also read without a lock, in a subquery, a join or a stored program.
func (s statement) looksBeforeWriting(hasPrograms bool) bool {
	return !s.isSelect() && slices.Contains([]string{"insert", "replace", "update", "delete", "with"}, s.tokens.Verb()) &&
		(hasPrograms || s.tokens.HasAny("select", "join"))
}

// withRowsVariable puts @rows for ROW_COUNT(), which would otherwise count the statements that carry a session's variables.
func (s statement) withRowsVariable() statement {
	for i, t := range slices.Backward(s.tokens) {
		if s.tokens.At(i, "row_count", "(", ")") {
			s.sql = s.sql[:t.Start] + rowsVariable + " " + s.sql[s.tokens[i+2].End:]
		}
	}
	s.tokens = sqlscan.Scan(s.sql)
	return s
}

func (s statement) usesNamedLocks() bool {
	return s.tokens.HasAny(lockFunctions...) || s.tokens.HasAny("release_all_locks")
}

func (s statement) variables() []string { return s.variablesWhere(func(int) bool { return true }) }

// assigned lists the variables that the statement may set.
func (s statement) assigned() []string {
	t := s.tokens
	return s.variablesWhere(func(i int) bool {
		first := i // of a list of variables
		for t.At(first-1, ",") && first >= 2 && t[first-2].Kind == sqlscan.Variable {
			first -= 2
		}
		inSet := t.At(0, "set") && t.At(i+1, "=") && (i == 1 || t.At(i-1, ","))
		return inSet || t.At(i+1, ":=") || t.At(first-1, "into") || t.At(0, "call")
	})
}

func (s statement) variablesWhere(test func(index int) bool) (names []string) {
	seen := map[string]bool{}
	for i, t := range s.tokens {
		if t.Kind == sqlscan.Variable && !seen[t.Text] && test(i) {
			names, seen[t.Text] = append(names, t.Text), true
		}
	}
	return names
}

// withLockPrefix gives the SQL with prefix in front of each lock's name, since
// those names are shared by the whole server. It also gives the names that GET_LOCK asks for, as expressions.
func (s statement) withLockPrefix(prefix string) (sql string, names []string) {
	type insertion struct {
		at   int
		text string
	}
	var insertions []insertion
	opening := "CONCAT('" + prefix + "', "
	for i, t := range s.tokens {
		if !slices.Contains(lockFunctions, t.Text) || !s.tokens.At(i+1, "(") {
			continue
		}
		if end := s.tokens.ArgumentEnd(i + 2); end > i+2 {
			from, to := s.tokens[i+2].Start, s.tokens[end-1].End
			insertions = append(insertions, insertion{from, opening}, insertion{to, ")"})
			if t.Text == "get_lock" {
				names = append(names, opening+s.sql[from:to]+")")
			}
		}
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(b.at, a.at) })
	sql = s.sql
	for _, one := range insertions {
		sql = sql[:one.at] + one.text + sql[one.at:]
	}
	return sql, names
}
