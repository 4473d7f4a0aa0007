package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/fault"
)

// ErrConflict says that what a transaction read has changed. Transact runs it again.
var ErrConflict = errors.New("version conflict")

// errCommitUnknown marks a failed COMMIT, which may have landed all the same.
var errCommitUnknown = errors.New("outcome of commit unknown")

const (
	errRecordChanged    = 1020 // MariaDB
	errUnknownDatabase  = 1049
	errDuplicateKey     = 1062
	errLockWaitTimeout  = 1205
	errDeadlock         = 1213
	errUnexpectedCount  = 1242 // from RowCountCheck and its like; no write has a subquery that could raise it
	errStatementTimeout = 1969 // MariaDB
	errReadTimeout      = 3024 // MySQL
	errNoWait           = 3572 // MySQL; MariaDB answers NOWAIT with errLockWaitTimeout
)

type unreachableError struct{ cause error }

func (e *unreachableError) Error() string { return e.cause.Error() }
func (e *unreachableError) Unwrap() error { return e.cause }

func number(err error) uint16 {
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return refusal.Number
	}
	return 0
}

// UnlessNoRows drops sql.ErrNoRows, for a read to which a missing row is the zero value.
func UnlessNoRows(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

// IsDuplicate reports whether a unique index refused a row.
func IsDuplicate(err error) bool { return number(err) == errDuplicateKey }

// IsLockTimeout reports whether a statement gave up on a row that another transaction has locked.
// One that ran out of time counts too, since it may have waited for many rows in turn.
func IsLockTimeout(err error) bool {
	n := number(err)
	return n == errLockWaitTimeout || n == errNoWait || ranOutOfTime(err)
}

func ranOutOfTime(err error) bool {
	n := number(err)
	return n == errReadTimeout || n == errStatementTimeout
}

// IsDeadlock reports whether the server rolled the transaction back so that another could go on.
func IsDeadlock(err error) bool {
	n := number(err)
	return n == errDeadlock || n == errRecordChanged
}

// IsDenied reports whether the database user lacks a privilege.
func IsDenied(err error) bool {
	switch number(err) {
	case 1044, 1142, 1227: // on a database, on a table, on the server
		return true
	}
	return false
}

// IsUnavailable reports whether the database could not be reached or cannot take writes for now.
func IsUnavailable(err error) bool {
	switch number(err) {
	case 1040, 1053, 1203, // too many connections, shutting down, too many for this user
		1665,                         // binlog_format=STATEMENT
		1158, 1159, 1160, 1161, 4031, // the server gave up on the connection
		1317, 1927, // killed
		1180, 1598, // the engine or the binary log failed in a commit
		1290, 1792, 1836, // read-only
		1047, 3100, 3101: // a cluster member that is not ready, or has lost its group
		return true
	}
	for _, kind := range []error{
		errCommitUnknown, driver.ErrBadConn, mysql.ErrInvalidConn, mysql.ErrMalformPkt, sql.ErrConnDone, sql.ErrTxDone,
		context.DeadlineExceeded, context.Canceled,
	} {
		if errors.Is(err, kind) {
			return true
		}
	}
	var unreachable *unreachableError
	var network *net.OpError
	return isDiskFull(err) || errors.As(err, &unreachable) || errors.As(err, &network)
}

func isDiskFull(err error) bool {
	switch number(err) {
	case 1021, 1114, 3019: // the disk, a table, the undo log
		return true
	case 3, 1026, 1030, 1180: // these pass on the system's error
		return strings.Contains(err.Error(), "No space left on device")
	}
	return false
}

// Refusal turns any error into what the caller is told.
func Refusal(err error) *fault.Error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	switch {
	case errors.Is(err, batch.ErrFull):
		return fault.Retry(fault.Busy, err.Error(), nil)
	case IsUnavailable(err):
		return fault.Retry(fault.Unavailable, "the database did not answer", err)
	case ranOutOfTime(err):
		return fault.Retry(fault.Busy, "the database took too long", err)
	case IsLockTimeout(err), IsLostRace(err):
		return InTheWay(err)
	default:
		return &fault.Error{Code: fault.Internal, Detail: "the shop failed; its log has the cause", Cause: err}
	}
}

// The server quotes the values that it refuses, without escaping the quotes in them.
var quotingError = regexp.MustCompile(`(?s)(Error (\d+)(?: \(\w{5}\))?: [^']*)'.*'`)

// Redact blanks what a database error in text quotes, unless that can only be names from the schema.
func Redact(text string) string {
	match := quotingError.FindStringSubmatch(text)
	if match == nil || slices.Contains(namingErrors, match[2]) {
		return text
	}
	if key := duplicateKey.FindString(match[0]); key != "" {
		return strings.Replace(text, match[0], match[1]+"[value]"+key, 1)
	}
	return strings.Replace(text, match[0], match[1]+"[value]", 1)
}

var duplicateKey = regexp.MustCompile(` for key '[\w.]+'$`)

// namingErrors are about access, missing tables and columns, full tables and constraints.
var namingErrors = []string{"1044", "1045", "1049", "1054", "1114", "1142", "1146", "1406", "3819"}

// InTheWay refuses a request that could not get past another transaction in time.
func InTheWay(cause error) *fault.Error {
	return fault.Retry(fault.Busy, "another transaction is in the way", cause)
}
