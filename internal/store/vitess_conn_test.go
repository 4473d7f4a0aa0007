package store

import (
	"testing"

	"github.com/go-sql-driver/mysql"
)

type closingConn struct{ Conn }

func (closingConn) Close() error { return nil }

func TestQuotedValuesDoNotDecideWhetherAStatementRan(t *testing.T) {
	for message, unknown := range map[string]bool{
		"syntax error at position 7":                          false,
		`tablet is gone: Sql: "insert ...", "a syntax error"`: true,
	} {
		conn := &vitessConn{Conn: closingConn{}}
		if err := conn.translate(&mysql.MySQLError{Number: 1105, Message: message}); IsUnavailable(err) != unknown {
			t.Errorf("%q gave %v", message, err)
		}
	}
}
