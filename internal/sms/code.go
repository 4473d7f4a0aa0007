package sms

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/store"
)

// The rules of a code.
const (
	CoolDown = time.Minute // from one code to the next, for one phone
	CodeLife = 5 * time.Minute
	MaxTries = 5
)

// KindCode is the kind of the message that carries a code.
const KindCode = "code"

const maxSlotWait = 3 * time.Second

// A Receipt says that a code is on its way.
type Receipt struct {
	MessageID string
	Phone     string // normalised
	ExpiresAt time.Time
	Code      string // only in a demo
}

// An Asker is the shopper who asks for a code. All callers that have a token are the zero Asker.
type Asker struct {
	Browser string // at most 64 bytes; no other can try the code
	Address string // an IP address
}

// SendCode queues a code for a phone, or refuses with TooSoon.
func (s *Service) SendCode(ctx context.Context, strategy Strategy, phone string, asker Asker) (Receipt, error) {
	phone, err := s.allowedPhone(phone)
	if err != nil {
		return Receipt{}, err
	}
	if err := s.acquireSlot(ctx); err != nil {
		return Receipt{}, err
	}
	defer func() { <-s.slots }()
	// Check the cool-down before the guard, so that most of a burst for one phone is refused without a lock.
	if _, err := latestAfterCoolDown(ctx, s.db.Queries, phone, asker); err != nil {
		return Receipt{}, err
	}
	// Lock names are listed and logged, so they have a digest in place of the phone.
	digest := sha256.Sum256([]byte(phone))
	receipt := Receipt{Phone: phone, MessageID: outbox.NewID(), Code: newSecret()}
	err = strategy.Guard.Do(ctx, []string{"sms:" + hex.EncodeToString(digest[:12])}, func(tx *store.Tx, forUpdate bool) error {
		return s.issue(ctx, tx, forUpdate, strategy, &receipt, asker)
	})
	s.logShopCap(ctx)
	if err != nil {
		return Receipt{}, err
	}
	if !s.config.ShowCodes {
		receipt.Code = ""
	}
	return receipt, nil
}

func (s *Service) allowedPhone(number string) (string, error) {
	if !s.Enabled() {
		return "", errNoProvider()
	}
	number, err := phone.Normalize(number)
	switch {
	case err != nil || s.countries.Allow(number):
		return number, err
	case phone.Premium(number):
		return "", fault.Invalid("phone", "is a premium-rate number, which this shop does not send texts to").Worded("sign_in.premium")
	default:
		return "", fault.Invalid("phone", "is in a country that this shop does not send texts to").Worded("sign_in.country")
	}
}

func (s *Service) acquireSlot(ctx context.Context) error {
	select {
	case s.slots <- struct{}{}:
		return nil
	case <-time.After(maxSlotWait):
		return &fault.Error{Code: fault.Busy, Detail: "too many codes are being asked for; try again", RetryAfter: time.Second}
	case <-ctx.Done():
		return ctx.Err()
	}
}

// issue locks in one order under every strategy: the phone, the networks, and last, for the shortest time, the shop.
func (s *Service) issue(ctx context.Context, tx *store.Tx, forUpdate bool, strategy Strategy, receipt *Receipt, asker Asker) error {
	now, err := tx.ServerNow(ctx)
	if err != nil {
		return err
	}
	phoneQuota := s.config.Caps.phone(receipt.Phone)
	if forUpdate {
		// Lock the quota row, not the latest code: a phone may have no code, and a waiter would miss the one inserted meanwhile.
		if err := phoneQuota.lock(ctx, tx.Queries, now); err != nil {
			return err
		}
	}
	latest, err := latestAfterCoolDown(ctx, tx.Queries, receipt.Phone, asker)
	if err != nil {
		return err
	}
	if err := phoneQuota.take(ctx, tx.Queries, now); err != nil {
		return err
	}
	receipt.ExpiresAt = now.Add(CodeLife)
	err = strategy.Insert(ctx, tx, Code{
		Phone: receipt.Phone, Seq: latest.Seq + 1, Follows: latest.MessageID,
		MessageID: receipt.MessageID, Digest: digestOf(receipt.MessageID, receipt.Code), Asker: asker.Browser,
	})
	if err != nil {
		return err
	}
	if latest.alive() && latest.Asker == asker.Browser {
		if err := s.outbox.Withdraw(ctx, tx, latest.MessageID); err != nil {
			return err
		}
	}
	if err := s.queue(ctx, tx, receipt); err != nil {
		return err
	}
	for _, network := range Networks(asker.Address) {
		for _, q := range []quota{s.config.Caps.share(receipt.Phone, network), s.config.Caps.network(network)} {
			if err := q.take(ctx, tx.Queries, now); err != nil {
				return err
			}
		}
	}
	return s.config.Caps.shop().take(ctx, tx.Queries, now)
}

func (s *Service) queue(ctx context.Context, tx *store.Tx, receipt *Receipt) error {
	text := s.body("sms.code", "code", receipt.Code, "time", s.language().Duration(CodeLife))
	return s.outbox.Add(ctx, tx, outbox.Codes, outbox.Message{
		ID: receipt.MessageID, Kind: KindCode, Recipient: receipt.Phone, Body: text, Life: CodeLife,
	})
}

// A storedCode is zero for a phone that has had none.
type storedCode dbgen.SMSCodeGetLatestRow

func (c storedCode) age() time.Duration { return time.Duration(c.AgeMicros) * time.Microsecond }
func (c storedCode) alive() bool        { return c.Seq > 0 && c.age() < CodeLife }

func latestCode(ctx context.Context, q *dbgen.Queries, phone string) (storedCode, error) {
	row, err := q.SMSCodeGetLatest(ctx, phone)
	if errors.Is(err, sql.ErrNoRows) {
		return storedCode{}, nil
	}
	return storedCode(row), err
}

func latestAfterCoolDown(ctx context.Context, q *dbgen.Queries, phone string, asker Asker) (storedCode, error) {
	latest, err := latestCode(ctx, q, phone)
	if err != nil || latest.Seq == 0 || latest.age() >= CoolDown {
		return latest, err
	}
	wait := wholeSeconds(min(CoolDown-latest.age(), CoolDown))
	message := "code.wait_elsewhere"
	if latest.Asker == asker.Browser {
		own, err := ownCode(ctx, q, phone, asker)
		if err != nil {
			return latest, err
		}
		message = coolDownMessages[own.state()]
	}
	return latest, tooSoon(wait, message, "seconds", int64(wait/time.Second))
}

var coolDownMessages = map[CodeState]string{
	Usable:      "code.wait_usable",
	Undelivered: "code.wait_undelivered",
	Spent:       "code.wait_spent",
}

func tooSoon(wait time.Duration, message string, args ...any) *fault.Error {
	refusal := lang.Refusal(fault.TooSoon, message, args...)
	refusal.RetryAfter = wait
	return refusal
}

func wholeSeconds(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }

func newSecret() string {
	n, _ := rand.Int(rand.Reader, big.NewInt(1_000_000)) // the system's source never fails
	return fmt.Sprintf("%06d", n)
}

// digestOf hides codes from someone who reads the table. It cannot stop a brute-force search of six digits.
func digestOf(messageID, secret string) []byte {
	digest := sha256.Sum256([]byte(messageID + secret))
	return digest[:]
}
