package testdb

import (
	"encoding/hex"
	"strings"
	"testing"
)

// A Dumped is every value of every row of every table, a row to a line.
type Dumped string

// Dump reads a whole database, whatever tables it has.
func Dump(t testing.TB, dsn string) Dumped {
	t.Helper()
	pool := Open(t, dsn).Pool()
	read := func(query string) (lines []string) {
		rows, err := pool.QueryContext(t.Context(), query)
		must(t, err)
		defer rows.Close()
		columns, err := rows.Columns()
		must(t, err)
		cells := make([]any, len(columns))
		for rows.Next() {
			for i := range cells {
				cells[i] = new([]byte)
			}
			must(t, rows.Scan(cells...))
			var values []string
			for _, cell := range cells {
				values = append(values, string(*cell.(*[]byte)))
			}
			lines = append(lines, strings.Join(values, "\t"))
		}
		must(t, rows.Err())
		return lines
	}
	var all []string
	for _, table := range read("SHOW TABLES") {
		all = append(all, read("SELECT * FROM `"+table+"`")...)
	}
	return Dumped(strings.Join(all, "\n"))
}

// Has looks for text as it is and in hex, in any letter case.
func (d Dumped) Has(text string) bool {
	all := strings.ToLower(string(d))
	return strings.Contains(string(d), text) || strings.Contains(all, strings.ToLower(text)) || strings.Contains(all, hex.EncodeToString([]byte(text)))
}
