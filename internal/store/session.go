package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
)

// Separator stands between the statements of a packet, and in no query.
const Separator = ";\n"

// A session is one transaction's connection. It saves round trips by buffering
// statements, and sending them in one packet with the next that cannot wait.
type session struct {
	conn               *sql.Conn
	begun, readOutside bool
	// failure is set once a statement may have been lost without its caller knowing. The transaction then cannot commit.
	failure error

	buffered []string
	args     []any
	bytes    int
}

func (s *session) buffer(ctx context.Context, query string, args []any) error {
	s.buffered, s.args = append(s.buffered, query), append(s.args, args...)
	if s.bytes += sizeOf(args); s.bytes < maxStatementBytes {
		return s.failure
	}
	return s.flush(ctx)
}

func (s *session) flush(ctx context.Context) error {
	if len(s.buffered) == 0 {
		return s.failure
	}
	_, err := s.send(ctx, true)
	return err
}

func (s *session) send(ctx context.Context, hasBuffered bool) (sql.Result, error) {
	packet, args := strings.Join(s.buffered, Separator), s.args
	s.buffered, s.args, s.bytes = s.buffered[:0], s.args[:0], 0
	if s.failure != nil {
		return nil, s.failure
	}
	result, err := s.conn.ExecContext(ctx, s.withBegin(packet), args...)
	if number(err) == errUnexpectedCount {
		err = ErrConflict
	}
	return result, s.recordFailure(err, hasBuffered)
}

// withBegin puts BEGIN in front of the first packet.
func (s *session) withBegin(packet string) string {
	if s.begun {
		return packet
	}
	s.begun = true
	return "BEGIN" + Separator + packet
}

// recordFailure dooms the transaction after an error, unless the server undid just
// the one statement whose caller gets that error. An error that is not the server's
// always dooms it: the packet, and a BEGIN in it, may never have been sent.
func (s *session) recordFailure(err error, hasBuffered bool) error {
	if s.failure == nil && (hasBuffered || number(err) == 0 || IsDeadlock(err)) {
		s.failure = err
	}
	return err
}

func (s *session) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	s.buffered, s.args = append(s.buffered, query), append(s.args, args...)
	return s.send(ctx, len(s.buffered) > 1)
}

// QueryContext sends buffered statements ahead of the read, not with it: the caller would get their results for its own.
func (s *session) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := s.flush(ctx); err != nil {
		return nil, err
	}
	rows, err := s.conn.QueryContext(ctx, s.withBegin(query), args...)
	return rows, s.recordFailure(err, false)
}

// QueryRowContext cannot return a failed flush, so the next statement or the commit reports it.
func (s *session) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	_ = s.flush(ctx)
	row := s.conn.QueryRowContext(ctx, s.withBegin(query), args...)
	_ = s.recordFailure(row.Err(), false)
	return row
}

func (*session) PrepareContext(context.Context, string) (*sql.Stmt, error) {
	return nil, errors.ErrUnsupported
}

// bufferedConn is a session as seen by writes that can wait.
type bufferedConn struct{ *session }

func (b bufferedConn) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return driver.ResultNoRows, b.buffer(ctx, query, args)
}

// noTxConn is a session as seen by reads that lock nothing. Under READ COMMITTED they see the same outside a transaction.
type noTxConn struct{ *session }

func (n noTxConn) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if n.begun || len(n.buffered) > 0 {
		return n.session.QueryContext(ctx, query, args...)
	}
	n.readOutside = true
	return n.conn.QueryContext(ctx, query, args...)
}

func (s *session) onlyReadOutside() bool { return s.readOutside && !s.begun && len(s.buffered) == 0 }
