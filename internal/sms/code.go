package sms

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"math/big"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/phone"
)

// The rules of a code.
const (
	CoolDown = time.Minute // from one code to the next, for one phone
	CodeLife = 5 * time.Minute
	MaxTries = 5
)

// KindCode is the kind of the message that carries a code.
const KindCode = "code"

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
	request := &codeRequest{asker: asker, receipt: Receipt{Phone: phone, MessageID: outbox.NewID(), Code: newSecret()}}
	if err := s.queueOf(strategy).do(ctx, request); err != nil {
		return Receipt{}, err
	}
	if !s.config.ShowCodes {
		request.receipt.Code = ""
	}
	return request.receipt, nil
}

// queueOf gives a strategy's queue, which it makes on first use.
func (s *Service) queueOf(strategy Strategy) *queue[*codeRequest] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sends[strategy.Guard] == nil {
		s.sends[strategy.Guard] = newQueue(s.config.MaxBatch, func(ctx context.Context, requests []*codeRequest) error {
			return s.sendCodes(ctx, strategy, requests)
		})
	}
	return s.sends[strategy.Guard]
}

func (s *Service) allowedPhone(typed string) (string, error) {
	if !s.Enabled() {
		return "", errNoProvider()
	}
	number, err := phone.Parse(typed)
	switch {
	case err != nil || s.countries.Allow(number):
		return number.E164, err
	case number.Premium():
		return "", fault.Invalid("phone", "is a premium-rate number, which this shop does not send texts to").Worded("sign_in.premium")
	default:
		return "", fault.Invalid("phone", "is in a country that this shop does not send texts to").Worded("sign_in.country")
	}
}

// A storedCode is zero where there is none.
type storedCode dbgen.SMSCodeGetLatestRow

// age counts a code from the future, which was sent before the database's clock was set back, as dead.
// The margin is for one that another node has sent since the read began.
func (c storedCode) age() time.Duration {
	if age := time.Duration(c.AgeMicros) * time.Microsecond; age > -CoolDown {
		return age
	}
	return CodeLife
}

func (c storedCode) alive() bool { return c.Seq > 0 && c.age() < CodeLife }

func (c storedCode) state() CodeState {
	switch {
	case !c.alive() || c.Used || c.Tries >= MaxTries:
		return Spent
	case c.Failed:
		return Undelivered
	default:
		return Usable
	}
}

// checkCoolDown refuses a code that would follow c too soon.
func (c storedCode) checkCoolDown(asker Asker) error {
	if c.Seq == 0 || c.age() >= CoolDown {
		return nil
	}
	wait := wholeSeconds(min(CoolDown-c.age(), CoolDown))
	message := "code.wait_elsewhere"
	if c.Asker == asker.Browser {
		message = coolDownMessages[c.state()]
	}
	return tooSoon(wait, message, "seconds", int64(wait/time.Second))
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
