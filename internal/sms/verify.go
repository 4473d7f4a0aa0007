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
	"github.com/shop/shop/internal/store"
)

// A CodeState says whether the latest code that someone asked for is of use to them.
type CodeState string

// The states of a code.
const (
	Usable      CodeState = "usable"
	Undelivered CodeState = "undelivered" // the provider refused its text
	Spent       CodeState = "spent"       // used, tried too often or too old, if there was one
)

// CodeState tells how the asker's latest code for a normalised phone stands.
func (s *Service) CodeState(ctx context.Context, number string, asker Asker) (CodeState, error) {
	row, err := s.db.SMSCodeGetOwn(ctx, dbgen.SMSCodeGetOwnParams{Phone: number, Asker: asker.Browser})
	if errors.Is(err, sql.ErrNoRows) {
		return Spent, nil
	}
	return storedCode(row).state(), err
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
	return s.tries.do(ctx, &codeTry{owner: owner{number, asker.Browser}, code: code})
}

type owner struct{ phone, browser string }

type codeTry struct {
	call
	owner
	code string
}

// verifyCodes decides tries in their order, under the codes' locks, so that concurrent guesses cannot exceed the limit.
func (s *Service) verifyCodes(ctx context.Context, tries []*codeTry) error {
	phones := make([]string, len(tries))
	for i, try := range tries {
		phones[i] = try.phone
	}
	return s.db.Transact(ctx, func(tx *store.Tx) error {
		codes, err := tx.SMSCodeLockAlive(ctx, dbgen.SMSCodeLockAliveParams{Phones: phones, LifeMicros: CodeLife.Microseconds()})
		if err != nil {
			return err
		}
		latest := map[owner]*dbgen.SMSCode{}
		for i, code := range codes {
			latest[owner{code.Phone, code.Asker}] = &codes[i]
		}
		var rows []dbgen.SMSCodeSaveTriesParams // of two for one code, the later counts
		for _, try := range tries {
			try.err = lang.Refusal(fault.WrongCode, "code.wrong")
			code := latest[try.owner]
			if code == nil || code.Used || code.Tries >= MaxTries {
				continue
			}
			code.Tries++
			if code.Used = subtle.ConstantTimeCompare(code.Digest, digestOf(code.MessageID, try.code)) == 1; code.Used {
				try.err = nil
			}
			rows = append(rows, dbgen.SMSCodeSaveTriesParams{Phone: code.Phone, Seq: code.Seq, Tries: code.Tries, Used: code.Used})
		}
		return store.BufferRows(ctx, tx, (*dbgen.Queries).SMSCodeSaveTries, rows)
	})
}
