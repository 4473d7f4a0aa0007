package recipe

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/scratch"
	"github.com/shop/shop/internal/lab/sqlscan"
)

var plainName = regexp.MustCompile(`^\w+$`)

// A schema is what the setup has made.
type schema struct {
	names  interleave.Tables
	tables []table
	linked bool // by foreign keys, so that a statement reaches tables that it does not name
	// opaque is set by views, triggers, routines and other engines. What a statement touches is then unknown.
	opaque      bool
	hasPrograms bool // triggers or routines
	appendOnly  interleave.TableSet
}

type table struct {
	name            string
	set             interleave.TableSet
	columns         []string // quoted, without generated ones
	indexed, unique []string // columns
	counter         string   // the AUTO_INCREMENT column
	hasPrimaryKey   bool
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func readSchema(ctx context.Context, conn *sql.Conn, statements, checks []statement) (s schema, err error) {
	column := func(query string) (values []string) {
		if err == nil {
			values, err = scratch.Column[string](ctx, conn, query)
		}
		return values
	}
	const here = " WHERE table_schema = DATABASE()"
	s.linked = column("SELECT 1 FROM information_schema.referential_constraints WHERE constraint_schema = DATABASE()") != nil
	s.hasPrograms = column("SELECT 1 FROM information_schema.triggers WHERE trigger_schema = DATABASE()"+
		" UNION SELECT 1 FROM information_schema.routines WHERE routine_schema = DATABASE()") != nil
	s.opaque = s.hasPrograms || column("SELECT 1 FROM information_schema.tables"+here+" AND (table_type <> 'BASE TABLE' OR engine <> 'InnoDB')") != nil
	for _, name := range column("SELECT table_name FROM information_schema.tables" + here + " AND table_type = 'BASE TABLE' ORDER BY 1") {
		s.names, s.opaque = append(s.names, strings.ToLower(name)), s.opaque || !plainName.MatchString(name)
		of := here + " AND table_name = " + sqlscan.Literal(name)
		const indexed = "SELECT LOWER(COALESCE(column_name, '')) FROM information_schema.statistics"
		t := table{
			name: name, set: s.names.Set(strings.ToLower(name)),
			indexed: column(indexed + of), unique: column(indexed + of + " AND non_unique = 0"),
			hasPrimaryKey: column(indexed+of+" AND index_name = 'PRIMARY'") != nil,
			counter:       strings.Join(column("SELECT LOWER(column_name) FROM information_schema.columns"+of+" AND extra LIKE '%auto_increment%'"), ""),
		}
		for _, c := range column("SELECT column_name FROM information_schema.columns" + of + " AND COALESCE(generation_expression, '') = '' ORDER BY ordinal_position") {
			t.columns = append(t.columns, quote(c))
		}
		s.tables = append(s.tables, t)
	}
	for _, t := range s.tables {
		if !s.linked && !s.opaque && len(s.tables) < 63 && t.isAppendOnly(statements, checks) {
			s.appendOnly |= t.set
		}
	}
	return s, err
}

// touchedBy gives the tables that a statement can reach.
func (s schema) touchedBy(one statement) interleave.TableSet {
	named := s.names.In(one.tokens)
	if s.linked && named != 0 {
		return ^interleave.NamedLocks
	}
	return named
}

func (t table) isNamedBy(s statement) bool { return s.tokens.HasAny(strings.ToLower(t.name)) }

// isAppendOnly reports whether sessions only add rows that cannot collide, and nothing looks at the ids that they get.
func (t table) isAppendOnly(statements, checks []statement) bool {
	name := strings.ToLower(t.name)
	seesIDs := func(s statement) bool {
		allColumns := s.tokens.Has("select", "*") || s.tokens.Has(".", "*") || s.tokens.Has("distinct", "*") || s.tokens.HasAny("natural")
		return s.tokens.HasAny("last_insert_id", "@@last_insert_id", "@@identity") || t.isNamedBy(s) && (allColumns || s.tokens.HasAny(t.counter))
	}
	doesMore := func(s statement) bool {
		leavesCounter := t.counter == "" || s.tokens.At(3, "(") || s.tokens.At(3, "values", "(", ")")
		appends := s.tokens.At(0, "insert", "into", name) && !s.tokens[3:].HasAny(name) && leavesCounter
		return t.isNamedBy(s) && !appends
	}
	return !slices.ContainsFunc(t.unique, func(column string) bool { return column != t.counter || column == "" }) &&
		!slices.ContainsFunc(statements, doesMore) && (t.counter == "" || !slices.ContainsFunc(slices.Concat(statements, checks), seesIDs))
}

// isUpdatedInPlace reports whether sessions leave every index entry where it is.
func (t table) isUpdatedInPlace(statements []statement) bool {
	return t.hasPrimaryKey && !slices.Contains(t.indexed, "") && !slices.ContainsFunc(statements, func(s statement) bool {
		if !t.isNamedBy(s) || s.isSelect() {
			return false
		}
		assignsIndexed := slices.ContainsFunc(t.indexed, func(column string) bool {
			return s.tokens.Has("set", column) || s.tokens.Has(",", column) || s.tokens.Has(".", column)
		})
		return !s.tokens.At(0, "update") || assignsIndexed || !s.tokens.HasAny("set")
	})
}

// describe says what the tables hold, briefly.
func (s schema) describe(ctx context.Context, conn *sql.Conn, only interleave.TableSet) (lines []string, err error) {
	for _, t := range s.tables {
		if t.set&only == 0 {
			continue
		}
		columns := t.columns
		if t.set&s.appendOnly != 0 { // its counter goes on from run to run
			columns = slices.DeleteFunc(slices.Clone(columns), func(c string) bool { return strings.EqualFold(c, quote(t.counter)) })
		}
		list := strings.Join(columns, ", ")
		text := fmt.Sprintf("SELECT %s FROM %s", list, quote(t.name))
		if list == "" {
			text = "SELECT COUNT(*) AS `rows` FROM " + quote(t.name)
		}
		found, err := query(ctx, conn, text)
		if err != nil {
			return nil, err
		}
		lines = append(lines, t.name+": "+found.String())
	}
	return lines, nil
}
