package recipe

import (
	"context"
	"errors"
	"strconv"

	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/sqlscan"
)

var errRunOver = errors.New("the run is over")

// implied is a statement that the file does not have.
func implied(sql string, second bool) statement {
	return statement{text: sql, sql: sql, tokens: sqlscan.Scan(sql), second: second}
}

// A session runs one script, once in each run.
type session struct {
	*checker
	script script
	number int
	conns  map[bool]*connection // by whether it is the second

	turns     *interleave.Session
	hasTurn   bool // it has been given a turn, and has sent nothing yet that others can notice
	variables map[string]string
	written   interleave.TableSet
	gaveUp    bool
}

// run takes a ctx that never ends: a statement is ended by KILL, or the server would go on with it.
func (s *session) run(ctx context.Context, turns *interleave.Session) error {
	s.turns, s.hasTurn, s.gaveUp = turns, false, false
	s.variables = map[string]string{rowsVariable: "0", sessionVariable: strconv.Itoa(s.number)}
	ending, err := s.runPart(ctx, s.script.body)
	for try := 1; ending == retry && err == nil && !s.gaveUp; try++ {
		if s.gaveUp = try == s.tries; !s.gaveUp {
			ending, err = s.runPart(ctx, s.script.body)
		}
	}
	if err == nil {
		_, err = s.runPart(ctx, s.script.finally)
	}
	if errors.Is(err, errRunOver) {
		return nil
	}
	return err
}

// runPart runs statements until one ends the part, and then rolls back.
func (s *session) runPart(ctx context.Context, statements []statement) (ending condition, err error) {
	for i := 0; i < len(statements) && ending == ""; i++ {
		if ending, err = s.runAndCommit(ctx, statements[i]); err != nil {
			return "", err
		}
	}
	for _, second := range []bool{false, true} {
		if conn := s.conns[second]; ending != "" && conn != nil && (conn.tx.Open || s.opaque) && err == nil {
			_, err = s.runStatement(ctx, implied("ROLLBACK", second))
		}
	}
	return ending, err
}

// runAndCommit lets others move between a write and its autocommit, if they could miss it without waiting for it.
// That is the race in INSERT ... WHERE NOT EXISTS.
func (s *session) runAndCommit(ctx context.Context, one statement) (ending condition, err error) {
	if s.conns[one.second].tx.Open || s.script.hidesTransactions() || !one.looksBeforeWriting(s.data.hasPrograms) {
		return s.runStatement(ctx, one)
	}
	runImplied := func(sql string) error {
		rows := s.variables[rowsVariable]
		_, err := s.runStatement(ctx, implied(sql+" /* autocommit */", one.second))
		s.variables[rowsVariable] = rows
		return err
	}
	if err := runImplied("BEGIN"); err != nil {
		return "", err
	}
	if ending, err = s.runStatement(ctx, one); ending != "" || err != nil {
		return ending, err
	}
	return "", runImplied("COMMIT")
}

// takeTurn pauses before a statement that others can notice. The rest share its turn: a BEGIN that of
// the statement after it, and a condition that of the statement before it.
func (s *session) takeTurn(one statement, access interleave.Access) bool {
	local := access == interleave.Access{}
	if !s.hasTurn && (!local || one.begins() || !s.turns.HasMoved()) {
		if s.hasTurn = s.turns.Pause(); !s.hasTurn {
			return false
		}
	}
	s.hasTurn = s.hasTurn && local
	return true
}

func (s *session) runStatement(ctx context.Context, one statement) (ending condition, err error) {
	conn := s.conns[one.second]
	access := s.accessOf(conn, one)
	if !s.takeTurn(one, access) {
		return "", errRunOver
	}
	if s.written |= access.Locks; s.opaque {
		s.written = interleave.Everything
	}
	if err := conn.give(ctx, one.variables(), s.variables); err != nil {
		return "", err
	}
	text, expressions := one.withLockPrefix(s.lockPrefix)
	lockNames, err := conn.lockNames(ctx, one, expressions)
	if err != nil {
		return "", err
	}

	step := interleave.Step{Kind: interleave.SQLStep, Line: one.line, Text: one.text, SQL: one.text, SecondConnection: one.second}
	if one.condition != "" {
		step.Kind, step.SQL = interleave.ConditionStep, shown(one.sql)
	}
	var found result
	timedOut := s.turns.Send(interleave.Statement{Step: step, Access: access, Conn: conn.id, LockNames: lockNames}, func() {
		found, err = conn.send(ctx, text, one.returnsRows())
	})
	switch step.Result, step.Deadlock = refusalOf(err); {
	case timedOut:
		step.Result, step.Deadlock, ending = "lock timeout", true, stop
	case step.Result != "":
		ending = stop
	case err != nil:
		return "", one.blame(err)
	default:
		if step.Result, ending, err = s.interpret(ctx, conn, one, found); err != nil {
			return "", err
		}
	}
	if ending == stop && one.condition == "" {
		s.variables[rowsVariable] = "0"
	}
	s.turns.Record(step)
	return ending, nil
}

func (c *connection) send(ctx context.Context, text string, returnsRows bool) (found result, err error) {
	if returnsRows {
		return query(ctx, c.Conn, text)
	}
	done, err := c.ExecContext(ctx, text)
	if err == nil {
		found.count, err = done.RowsAffected()
	}
	return found, err
}

// interpret takes in what a statement gave, and words it.
func (s *session) interpret(ctx context.Context, conn *connection, one statement, found result) (words string, ending condition, err error) {
	if one.condition == "" {
		s.variables[rowsVariable] = strconv.FormatInt(found.count, 10)
	}
	// Without a function or a subquery, a row can only have come from the snapshot.
	if conn.tx.Open && found.count > 0 && interleave.ModeOf(one.tokens) == interleave.PlainRead &&
		one.tokens.HasAny("from") && !one.tokens.HasAny("(", "union", "dual") && s.data.touchedBy(one) != 0 {
		conn.hasSnapshot = true
	}
	var set result
	if names := one.assigned(); names != nil {
		if set, err = conn.take(ctx, names, s.variables); err != nil {
			return "", "", err
		}
	}
	switch verb := one.tokens.Verb(); {
	case one.condition != "" && found.count == 1 && found.rows[0][0] == "1":
		return "true", "", nil
	case one.condition != "":
		return "not true", one.condition, nil
	case one.returnsRows() || one.isSelect() && found.count == 0:
		return found.String(), "", nil
	case verb == "insert" || verb == "update" || verb == "delete" || verb == "replace":
		return interleave.Changed(found.count), "", nil
	case set.count > 0:
		return set.String(), "", nil
	default:
		return "", "", nil
	}
}
