package sms

import (
	"context"
	"crypto/subtle"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/phone"
)

// Verify uses up a phone's latest code, or refuses with WrongCode and does not say why.
func (s *Service) Verify(ctx context.Context, number, code string) error {
	if !s.Enabled() {
		return errNoProvider()
	}
	number, err := phone.Normalize(number)
	if err != nil {
		return err
	}
	code = strings.Join(strings.Fields(code), "")
	if err := fault.CheckName("code", code, 64); err != nil {
		return err
	}
	wrong := fault.New(fault.WrongCode, "the code is wrong, used or too old; check it, or ask for a new one")
	latest, err := latestCode(ctx, s.db.Queries, number)
	if err != nil {
		return err
	}
	if !latest.alive() {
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
