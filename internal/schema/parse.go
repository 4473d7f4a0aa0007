package schema

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

// A migration is the statements of one file, without their comments.
type migration []step

// A step is one statement.
type step struct {
	sql string
	ddl bool
	// A step with a batch marker runs once for each range of this table's primary key.
	table, alias string
}

const fewRowsMarker = "/* few rows */"

var (
	// Quoted text comes first, so that a semicolon or two dashes in it are left alone.
	token       = regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|/\*.*?\*/|--\s[^\n]*|[^'"/;-]+|.`)
	ddl         = regexp.MustCompile(`(?i)^(CREATE|ALTER|RENAME|DROP)\s+(TABLE|(UNIQUE\s+)?INDEX)\b`)
	dml         = regexp.MustCompile(`(?i)^(INSERT|REPLACE|UPDATE|DELETE)\b`)
	readsRows   = regexp.MustCompile(`(?i)^(UPDATE|DELETE)\b|\bSELECT\b`)
	batchMarker = regexp.MustCompile(`/\* batches of (\w+)(?: (\w+))? \*/ TRUE\b`)
	newTable    = regexp.MustCompile("(?i)(?:^CREATE\\s+TABLE(?:\\s+IF\\s+NOT\\s+EXISTS)?|\\bRENAME\\s+TO|(?:^RENAME\\s+TABLE|,)\\s+\\S+\\s+TO)\\s+`?(\\w+)")
)

func parseAll(files fs.FS) ([]migration, error) {
	names, err := fs.Glob(files, filePattern)
	if err != nil {
		return nil, err
	}
	migrations := make([]migration, len(names))
	for i, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		for _, statement := range split(string(text)) {
			s, err := parseStep(statement)
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", name, s, err)
			}
			migrations[i] = append(migrations[i], s)
		}
	}
	return migrations, nil
}

func split(text string) (statements []string) {
	var current strings.Builder
	for _, piece := range token.FindAllString(text+"\n;", -1) {
		if piece == ";" {
			if statement := strings.TrimSpace(current.String()); statement != "" {
				statements = append(statements, statement)
			}
			current.Reset()
		} else if !strings.HasPrefix(piece, "--") {
			current.WriteString(piece)
		}
	}
	return statements
}

// parseStep refuses a statement that could not be resumed, or could run for long without a sign of progress.
func parseStep(statement string) (step, error) {
	s := step{sql: statement, ddl: ddl.MatchString(statement)}
	switch marker := batchMarker.FindStringSubmatch(statement); {
	case s.ddl:
	case !dml.MatchString(statement):
		return s, errors.New("a migration may only change tables, indexes and rows, because an interruption loses the session's state")
	case marker != nil:
		s.table, s.alias = marker[1], marker[2]
	case readsRows.MatchString(statement) && !strings.Contains(statement, fewRowsMarker):
		return s, errors.New("mark it with `WHERE /* batches of TABLE */ TRUE`, or with `" + fewRowsMarker + "`")
	}
	return s, nil
}

// String is the start of the statement, for logs and errors.
func (s step) String() string { return fmt.Sprintf("%.60s", strings.Join(strings.Fields(s.sql), " ")) }

// newTables lists the names that the step gives to tables.
func (s step) newTables() (names []string) {
	if s.ddl {
		for _, match := range newTable.FindAllStringSubmatch(s.sql, -1) {
			names = append(names, match[1])
		}
	}
	return names
}
