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

// A session is one transaction's connection. It saves round trips by holding
// statements back, and sending them in one packet with the next that cannot wait.
type session struct {
	conn          *sql.Conn
	begun, peeked bool
	// failure is set once the transaction may lack a statement without its sender's knowledge. It then cannot commit.
	failure error

	held  []string
	args  []any
	bytes int
}

func (s *session) hold(ctx context.Context, query string, args []any) error {
	s.held, s.args = append(s.held, query), append(s.args, args...)
	if s.bytes += sizeOf(args); s.bytes < maxStatementBytes {
		return s.failure
	}
	return s.flush(ctx)
}

func (s *session) flush(ctx context.Context) error {
	if len(s.held) == 0 {
		return s.failure
	}
	_, err := s.send(ctx, true)
	return err
}

func (s *session) send(ctx context.Context, withLater bool) (sql.Result, error) {
	packet, args := strings.Join(s.held, Separator), s.args
	s.held, s.args, s.bytes = s.held[:0], s.args[:0], 0
	if s.failure != nil {
		return nil, s.failure
	}
	result, err := s.conn.ExecContext(ctx, s.opened(packet), args...)
	if number(err) == errUnexpectedCount {
		err = ErrConflict
	}
	return result, s.note(err, withLater)
}

// opened puts BEGIN in front of the first packet.
func (s *session) opened(packet string) string {
	if s.begun {
		return packet
	}
	s.begun = true
	return "BEGIN" + Separator + packet
}

// note decides whether a packet's error is a failure. It is not if the server
// undid one statement, whose sender is there to be told. An error that is not the
// server's always is: the packet, and a BEGIN in it, may never have left.
func (s *session) note(err error, withLater bool) error {
	if s.failure == nil && (withLater || number(err) == 0 || IsDeadlock(err)) {
		s.failure = err
	}
	return err
}

func (s *session) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	s.held, s.args = append(s.held, query), append(s.args, args...)
	return s.send(ctx, len(s.held) > 1)
}

// QueryContext sends held statements ahead of the read, not with it: the caller would get their results for its own.
func (s *session) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := s.flush(ctx); err != nil {
		return nil, err
	}
	rows, err := s.conn.QueryContext(ctx, s.opened(query), args...)
	return rows, s.note(err, false)
}

// QueryRowContext cannot hand on a failure, and leaves that to the next statement or the commit.
func (s *session) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	_ = s.flush(ctx)
	row := s.conn.QueryRowContext(ctx, s.opened(query), args...)
	_ = s.note(row.Err(), false)
	return row
}

func (*session) PrepareContext(context.Context, string) (*sql.Stmt, error) {
	return nil, errors.ErrUnsupported
}

// later is a session as seen by writes that can wait.
type later struct{ *session }

func (l later) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return driver.ResultNoRows, l.hold(ctx, query, args)
}

// peek is a session as seen by reads that lock nothing. Under READ COMMITTED they see the same outside a transaction.
type peek struct{ *session }

func (p peek) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if p.begun || len(p.held) > 0 {
		return p.session.QueryContext(ctx, query, args...)
	}
	p.peeked = true
	return p.conn.QueryContext(ctx, query, args...)
}

func (s *session) onlyPeeked() bool { return s.peeked && !s.begun && len(s.held) == 0 }
