package sqlscan

import (
	"database/sql/driver"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

var quoting = strings.NewReplacer(`'`, `''`, `\`, `\\`)

// Literal writes a value as SQL.
func Literal(value driver.Value) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case time.Time:
		return v.Format("'2006-01-02 15:04:05.999999'")
	case []byte:
		return Literal(string(v))
	case string:
		if !utf8.ValidString(v) || strings.ContainsFunc(v, unicode.IsControl) {
			return fmt.Sprintf("x'%x'", v)
		}
		return "'" + quoting.Replace(v) + "'"
	default:
		return fmt.Sprint(v)
	}
}
