package lab

import (
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/shop/shop/internal/lab/tap"
)

var (
	// telling are the columns that a decision rests on.
	telling = []string{"stock", "version", "status", "seq", "crowded"}
	// asides are the queries that keep the books or look up a key, and have no part in the race.
	asides = []string{
		"MovementInsert", "OrderInsert", "OrderEventInsert", "RefundDueInsert", "OutboxInsert", "EventPendingInsert",
		"OrdersByKey", "OrderEventList", "GuardSurvey", "GuardListAhead",
	}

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

// shorten puts … in place of what has no part in the race.
func shorten(s *tap.Statement, sql string) string {
	if parts := verbAndTable.FindStringSubmatch(sql); parts != nil && slices.Contains(asides, s.Name) {
		if parts[1] != "" {
			return "INSERT INTO " + parts[3] + " …"
		}
		return "SELECT … FROM " + parts[3] + " …"
	}
	kept := slices.DeleteFunc(slices.Clone(s.Columns), func(column string) bool { return !slices.Contains(telling, column) })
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
		text.WriteString(before + literal(arg.Value))
	}
	return text.String() + sql
}

func literal(value driver.Value) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case time.Time:
		return v.Format("'2006-01-02 15:04:05.999999'")
	case []byte:
		return literal(string(v))
	case string:
		if !utf8.ValidString(v) || strings.ContainsFunc(v, unicode.IsControl) {
			return fmt.Sprintf("x'%x'", v)
		}
		return "'" + strings.ReplaceAll(v, "'", "''") + "'"
	default:
		return fmt.Sprint(v)
	}
}
