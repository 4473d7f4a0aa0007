package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// A workload is a mode of a vtgate session.
type workload string

const (
	buffered  workload = "oltp" // refuses a result of more than 10,000 rows
	streaming workload = "olap" // has no limit on rows, but cannot write
	untimed   workload = "dba"  // a transaction that begins in it is never killed
)

var (
	// With its optimizer hint, which MySQL heeds only straight after the keyword.
	firstSelect = regexp.MustCompile(`(?m)^(/\*.*?\*/ )?SELECT\b( /\*\+.*?\*/)?`)
	isDDL       = regexp.MustCompile(`(?i)^(CREATE|ALTER|RENAME|DROP) +(TABLE|INDEX|UNIQUE)\b`)
	// vttablet appends the statement and its values to MySQL's message.
	quotedStatement = regexp.MustCompile(`(?s)( ?\(errno \d+\)|: Sql: "| during query: ).*`)
	endsTransaction = regexp.MustCompile(`code = (Aborted|ResourceExhausted)|VT15001`)

	errSessionReplaced = errors.New("vtgate has replaced the connection that held the migration lock")
)

// A vitessConn makes a connection to vtgate behave as one to MySQL does.
type vitessConn struct {
	Conn
	useKeyspace, useShard string
	workload              workload
	lockedOn              string // the id of MySQL's connection, once it has been asked for a lock
}

func (v *vitessConn) send(ctx context.Context, statement string) error {
	_, err := v.Conn.ExecContext(ctx, statement, nil)
	return v.translate(err)
}

func (v *vitessConn) switchTo(ctx context.Context, w workload) error {
	if v.workload == w {
		return nil
	}
	err := v.send(ctx, "SET workload = '"+string(w)+"'")
	if err == nil {
		v.workload = w
	}
	return err
}

func (v *vitessConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if err := v.switchTo(ctx, buffered); err != nil {
		return nil, err
	}
	if v.useShard != "" && isDDL.MatchString(query) {
		return driver.ResultNoRows, v.changeTables(ctx, query)
	}
	result, err := v.Conn.ExecContext(ctx, query, args)
	return result, v.translate(err)
}

// changeTables sends DDL to the keyspace, because only there does vtgate apply an operator's ban on it.
func (v *vitessConn) changeTables(ctx context.Context, statement string) error {
	if err := v.send(ctx, v.useKeyspace); err != nil {
		return err
	}
	err := v.send(ctx, statement)
	if err != nil && strings.Contains(err.Error(), "direct DDL is disabled") {
		err = fmt.Errorf("%w; start vtgate with --enable-direct-ddl=true for the migration", err)
	}
	if unbound := v.send(ctx, v.useShard); unbound != nil {
		return errors.Join(err, unbound, v.Close())
	}
	return err
}

func (v *vitessConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if strings.Contains(query, "GET_LOCK(") {
		return v.lock(ctx, query, args)
	}
	if err := v.switchTo(ctx, streaming); err != nil {
		return nil, err
	}
	// The consolidator would answer with the result of an equal read that began before the caller's last write.
	if at := firstSelect.FindStringIndex(query); at != nil {
		query = query[:at[1]] + " /*vt+ CONSOLIDATOR=disabled */" + query[at[1]:]
	}
	rows, err := v.Conn.QueryContext(ctx, query, args)
	if err != nil {
		return nil, v.translateRead(err)
	}
	return vitessRows{rows, v}, nil
}

// lock runs a query with GET_LOCK, for which vttablet reserves one connection to MySQL for the session.
// If that is lost, or idle for too long, vtgate takes another without a word. BeginTx looks out for it.
func (v *vitessConn) lock(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if err := v.switchTo(ctx, buffered); err != nil {
		return nil, err
	}
	id, err := readText(ctx, v.Conn, "SELECT CONNECTION_ID(), GET_LOCK(UUID(), 0)") // a lock that is surely free, to reserve it now
	if err != nil {
		return nil, v.translate(err)
	}
	v.lockedOn = id[0][0]
	rows, err := v.Conn.QueryContext(ctx, query, args)
	return rows, v.translate(err)
}

// BeginTx begins a snapshot or a step of a migration. The shop's other transactions send BEGIN with their first statement.
func (v *vitessConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	// vtgate keeps the level of one transaction for the rest of the session.
	if sql.IsolationLevel(options.Isolation) == sql.LevelDefault {
		options.Isolation = driver.IsolationLevel(sql.LevelReadCommitted)
	}
	w := buffered
	if options.ReadOnly { // it locks no row, and lasts as long as its reader takes
		w = untimed
	}
	if err := v.switchTo(ctx, w); err != nil {
		return nil, err
	}
	tx, err := v.Conn.BeginTx(ctx, options)
	if err != nil {
		return nil, v.translate(err)
	}
	// Only a statement takes the transaction to vttablet, which then fixes its time limit and its connection.
	id, err := readText(ctx, v.Conn, "SELECT CONNECTION_ID()")
	if err == nil && v.lockedOn != "" && id[0][0] != v.lockedOn {
		err = errSessionReplaced
	}
	if err != nil {
		return nil, errors.Join(v.translate(err), v.Close())
	}
	return vitessTx{tx, v}, nil
}

// translate gives the error that MySQL would have given. Where Vitess has ended the transaction or lost
// its server, it closes the connection: vtgate would commit each further statement by itself.
func (v *vitessConn) translate(err error) error {
	original, ok := err.(*mysql.MySQLError) //nolint:errorlint // a wrapped one has been translated
	if !ok {
		return err
	}
	refusal := *original
	refusal.Message = quotedStatement.ReplaceAllString(original.Message, "")
	if outcomeIsUnknown(original, refusal.Message) {
		_ = v.Close()
		return &unreachableError{errors.New(refusal.Error())} // without its number, which would say that the statement was undone
	}
	if refusal.Number != errDeadlock && endsTransaction.MatchString(refusal.Message) { // callers expect a deadlock to end it
		_ = v.Close()
	}
	return &refusal
}

// translateRead leaves its number to a read that ran out of time, since a read has no outcome to be unknown.
func (v *vitessConn) translateRead(err error) error {
	translated := v.translate(err)
	if number(err) == errReadTimeout {
		return &mysql.MySQLError{Number: errReadTimeout, Message: "the read ran out of time"}
	}
	return translated
}

// outcomeIsUnknown trusts only unquoted, the message without its statement, to say that nothing ran: a buyer's text could say so too.
func outcomeIsUnknown(err *mysql.MySQLError, unquoted string) bool {
	switch err.Number {
	case 1105, 1815: // Vitess's own, which have no number
		return !strings.Contains(unquoted, "syntax error") && !strings.Contains(unquoted, "DDL is disabled")
	case 1317, 2002, 2003, 2006, 2013: // killed or timed out, and vttablet's connection to MySQL
		return true
	case errReadTimeout: // vttablet uses it for any statement that it kills, also a write
		return strings.Contains(err.Message, ", elapsed time: ")
	}
	return false
}

// vitessRows translates an error that comes in the middle of a result.
type vitessRows struct {
	driver.Rows
	conn *vitessConn
}

func (r vitessRows) Next(row []driver.Value) error { return r.conn.translateRead(r.Rows.Next(row)) }
func (r vitessRows) Close() error                  { return r.conn.translateRead(r.Rows.Close()) }

type vitessTx struct {
	driver.Tx
	conn *vitessConn
}

func (t vitessTx) Commit() error { return t.conn.translate(t.Tx.Commit()) }
