// Package sms texts sign-in codes and order notices, each at most once.
package sms

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/store"
)

// Config is what an operator chooses.
type Config struct {
	Provider  Provider // nil turns SMS off
	Countries []string // two-letter codes, or phone.AnyCountry
	Caps      Caps
	MaxBatch  int // requests in one transaction. 1 turns batching off.
	// ShowCodes lets receipts, Messages and Inbox give the text of codes. It is for a demo alone.
	ShowCodes bool
	// ShopName says who is writing. It is optional.
	ShopName func() string
	// Language is that of the texts. Without it, they are in English.
	Language func() *lang.Language
}

// A Service sends texts and checks sign-in codes.
type Service struct {
	config       Config
	countries    phone.Countries
	db           *store.DB
	outbox       *outbox.Outbox
	tries        *queue[*codeTry]
	capLogged    atomic.Int64  // the last day on which the shop's cap was logged
	afterRefusal lock.Cooldown // more are likely, so batches look before they lock

	mu    sync.Mutex
	sends map[*lock.Guard]*queue[*codeRequest] // one for each strategy
}

// PoolSize is also how many requests for a code one node works on at once, when batching is off.
const PoolSize = 8

// Pool gives the connections that codes use, so that a flood of requests takes none from orders.
// The guards of strategies should use it too.
func Pool(db *store.DB) *store.DB { return db.Fork("sms", PoolSize) }

// New checks the configuration. Nothing is sent until Dispatch is called.
func New(db *store.DB, box *outbox.Outbox, config Config) (*Service, error) {
	allowed, err := phone.ParseCountries(config.Countries)
	if err != nil {
		return nil, err
	}
	if config.Provider != nil && len(allowed) == 0 {
		return nil, errors.New("name the countries that may be texted, such as US,CA: with none, a stranger could run up the bill on costly numbers abroad")
	}
	config.MaxBatch = max(config.MaxBatch, 1)
	s := &Service{config: config, countries: allowed, db: Pool(db), outbox: box, sends: map[*lock.Guard]*queue[*codeRequest]{}}
	s.tries = newQueue(config.MaxBatch, s.verifyCodes)
	return s, nil
}

// Enabled reports whether there is a provider.
func (s *Service) Enabled() bool { return s.config.Provider != nil }

func errNoProvider() error {
	return fault.New(fault.NotConfigured, "this shop cannot send SMS: start it with --sms-provider")
}

// Dispatch hands queued texts to the provider until ctx ends. With no provider it returns at once.
func (s *Service) Dispatch(ctx context.Context) {
	if !s.Enabled() {
		return
	}
	var running sync.WaitGroup
	running.Go(func() { s.outbox.Dispatch(ctx, outbox.Codes, s.config.Provider) })
	running.Go(func() { s.outbox.Dispatch(ctx, outbox.Notices, s.sendNotice) })
	running.Wait()
}

// SendTest sends a text at once, for a merchant to see that they arrive. It counts as an order's text.
func (s *Service) SendTest(ctx context.Context, number string) error {
	number, err := s.allowedPhone(number)
	if err != nil {
		return err
	}
	return s.sendNotice(ctx, outbox.Message{ID: outbox.NewID(), Kind: "test", Recipient: number, Body: s.body("message.test")})
}

// Prune deletes old codes, the counts of past days, and old texts in the demo's inbox.
func (s *Service) Prune(ctx context.Context) error {
	return errors.Join(
		store.ChangeInBatches(ctx, s.db.SMSCodePrune),
		store.ChangeInBatches(ctx, s.db.SMSQuotaPrune),
		store.ChangeInBatches(ctx, s.db.SMSInboxPrune),
	)
}

func (s *Service) language() *lang.Language {
	if s.config.Language == nil {
		return lang.Get(lang.English)
	}
	return s.config.Language()
}

// body writes a message as a text, which starts with the shop's name.
func (s *Service) body(key string, args ...any) []byte {
	text := s.language().Text(key, args...)
	if s.config.ShopName != nil {
		text = s.config.ShopName() + ": " + text
	}
	return []byte(text)
}
