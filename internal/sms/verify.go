package sms

import (
	"context"
	"crypto/subtle"
	"database/sql"
	"errors"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/phone"
)

// A CodeState says whether the latest code that someone asked for is of use to them.
type CodeState string

// The states of a code.
const (
	Usable      CodeState = "usable"
	Undelivered CodeState = "undelivered" // the provider refused its text
	Spent       CodeState = "spent"       // used, tried too often or too old, if there was one
)

// An askedCode is zero for someone who has asked for none.
type askedCode dbgen.SMSCodeGetOwnRow

func ownCode(ctx context.Context, q *dbgen.Queries, phone string, asker Asker) (askedCode, error) {
	row, err := q.SMSCodeGetOwn(ctx, dbgen.SMSCodeGetOwnParams{Phone: phone, Asker: asker.Browser})
	if errors.Is(err, sql.ErrNoRows) {
		return askedCode{}, nil
	}
	return askedCode(row), err
}

func (c askedCode) state() CodeState {
	switch {
	case c.Seq == 0 || c.Used || c.Tries >= MaxTries || c.AgeMicros >= CodeLife.Microseconds():
		return Spent
	case c.Failed:
		return Undelivered
	default:
		return Usable
	}
}

// CodeState tells how the asker's latest code for a normalised phone stands.
func (s *Service) CodeState(ctx context.Context, number string, asker Asker) (CodeState, error) {
	own, err := ownCode(ctx, s.db.Queries, number, asker)
	return own.state(), err
}

// Verify uses up the asker's latest code for a phone, or refuses with WrongCode and does not say why.
func (s *Service) Verify(ctx context.Context, number, code string, asker Asker) error {
	if !s.Enabled() {
		return errNoProvider()
	}
	number, err := phone.Normalize(number)
	if err != nil {
		return err
	}
	code = strings.Join(strings.Fields(phone.Plain(code)), "")
	if err := fault.CheckName("code", code, 64); err != nil {
		return err
	}
	wrong := lang.Refusal(fault.WrongCode, "code.wrong")
	latest, err := ownCode(ctx, s.db.Queries, number, asker)
	if err != nil {
		return err
	}
	if latest.state() == Spent {
		return wrong
	}
	right := subtle.ConstantTimeCompare(latest.Digest, digestOf(latest.MessageID, code)) == 1
	// One statement checks and uses up a try, so that concurrent guesses cannot exceed the limit.
	counted, err := s.db.SMSCodeTry(ctx, dbgen.SMSCodeTryParams{Phone: number, Seq: latest.Seq, IsRight: right, MaxTries: MaxTries})
	if err == nil && (counted == 0 || !right) {
		return wrong
	}
	return err
}
