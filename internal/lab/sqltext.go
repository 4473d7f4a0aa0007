package lab

import (
	"database/sql/driver"
	"regexp"
	"slices"
	"strings"

	"github.com/shop/shop/internal/lab/sqlscan"
	"github.com/shop/shop/internal/lab/tap"
)

var (
	// decisiveColumns are the columns that a decision rests on.
	decisiveColumns = []string{"stock", "version", "status", "seq", "crowded"}
	// racedTables are those that strategies differ on. A statement on any other only keeps the books.
	racedTables = regexp.MustCompile(`\b(product|sms_code|sms_quota|lab_\w+)\b|^UPDATE orders|FROM orders .*WHERE id IN|(INTO|DELETE) lock_guard`)

	verbAndTable = regexp.MustCompile(`^(?:(INSERT )INTO|(SELECT ).*? FROM) (\w+)`)
	selectList   = regexp.MustCompile(`^SELECT [^,]*,.*? FROM `)

	elisions = []struct {
		pattern *regexp.Regexp
		with    string
	}{
		{regexp.MustCompile(` FORCE INDEX \(\w+\)| ORDER BY (sku|id)\b`), ""},
		{regexp.MustCompile(`CAST\((\d+) AS SIGNED\)`), "$1"},
		{regexp.MustCompile(`committed = (IF\([^,]*,[^,]*, committed\)|[^,]*), `), "…, "},
		{regexp.MustCompile(`x'[0-9a-f]+'`), "…"},
		{regexp.MustCompile(`[0-9A-Za-z]{12,}([0-9A-Za-z]{5})`), "…$1"}, // ids differ at their ends
	}
)

func isBookkeeping(s *tap.Statement) bool {
	return !racedTables.MatchString(strings.Join(strings.Fields(s.SQL), " "))
}

// shorten puts … in place of what has no part in the race.
func shorten(s *tap.Statement, sql string) string {
	if parts := verbAndTable.FindStringSubmatch(sql); parts != nil && isBookkeeping(s) {
		if parts[1] != "" {
			return "INSERT INTO " + parts[3] + " …"
		}
		return "SELECT … FROM " + parts[3] + " …"
	}
	kept := slices.DeleteFunc(slices.Clone(s.Columns), func(column string) bool { return !slices.Contains(decisiveColumns, column) })
	return elide(selectList.ReplaceAllLiteralString(sql, "SELECT "+strings.Join(append(kept, "…"), ", ")+" FROM "))
}

func elide(text string) string {
	for _, e := range elisions {
		text = e.pattern.ReplaceAllString(text, e.with)
	}
	return text
}

// interpolate is for reading. The lab's queries have no question mark but their placeholders.
func interpolate(sql string, args []driver.NamedValue) string {
	var text strings.Builder
	for _, arg := range args {
		var before string
		before, sql, _ = strings.Cut(sql, "?")
		text.WriteString(before + sqlscan.Literal(arg.Value))
	}
	return text.String() + sql
}
