// Package settings keeps what a merchant can change while the shop runs.
package settings

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/merge"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/wait"
)

const (
	rowName      = "shop"
	refreshEvery = time.Second
)

// Settings apply to every node. Their JSON is the stored form.
type Settings struct {
	Name                string         `json:"name"`
	Currency            money.Currency `json:"currency"`
	HoldSeconds         int64          `json:"hold_seconds"`
	PaymentInstructions string         `json:"payment_instructions"`
	// PaymentLink is a URL in which {id}, {number}, {total} and {total_minor} stand for the order's.
	PaymentLink string `json:"payment_link"`
	// Language is the code of the language that shoppers read.
	Language string  `json:"language"`
	Contact  Contact `json:"contact"`
	// Zones are where the shop ships to. Without any it ships anywhere, free and untaxed.
	Zones            []Zone `json:"zones,omitempty"`
	PricesIncludeTax bool   `json:"prices_include_tax,omitzero"`
	// Pages has the PageDigest of each page that the merchant has written, by its name.
	Pages map[string]string `json:"pages,omitempty"`
	// Demo marks a database that holds the demo shop and nothing real.
	Demo bool `json:"demo"`
}

// Fields are what the settings form can change.
var Fields = merge.Fields[Settings]{
	merge.NewField("name", "Shop name", func(s *Settings) *string { return &s.Name }),
	merge.NewField("currency", "Currency", func(s *Settings) *money.Currency { return &s.Currency }),
	merge.NewField("hold", "Time to pay", func(s *Settings) *int64 { return &s.HoldSeconds }),
	merge.NewField("payment_instructions", "Payment instructions", func(s *Settings) *string { return &s.PaymentInstructions }),
	merge.NewField("payment_link", "Payment link", func(s *Settings) *string { return &s.PaymentLink }),
	merge.NewField("language", "Language", func(s *Settings) *string { return &s.Language }),
	merge.NewField("contact_email", "Contact email", func(s *Settings) *string { return &s.Contact.Email }),
	merge.NewField("contact_phone", "Contact phone", func(s *Settings) *string { return &s.Contact.Phone }),
	merge.NewField("contact_address", "Postal address", func(s *Settings) *string { return &s.Contact.Address }),
	merge.NewField("prices_include_tax", "Prices include tax", func(s *Settings) *bool { return &s.PricesIncludeTax }),
}

// How long an order's stock may wait for payment.
const (
	DefaultHold = 15 * time.Minute
	MaxHold     = 7 * 24 * time.Hour
)

var defaults = Settings{Name: "Shop", Currency: "USD", Language: lang.English, HoldSeconds: int64(DefaultHold / time.Second)}

// Hold is how long an order's stock waits for payment.
func (s Settings) Hold() time.Duration { return time.Duration(s.HoldSeconds) * time.Second }

// Lang is the language that shoppers read.
func (s Settings) Lang() *lang.Language { return lang.Get(s.Language) }

// PaymentURL fills in the payment link for one order. It is empty if there is no link.
func (s Settings) PaymentURL(id, number string, total int64) string {
	return s.placeholders(id, number, total).Replace(s.PaymentLink)
}

// Instructions fills in the payment instructions for one order.
func (s Settings) Instructions(id, number string, total int64) string {
	return s.placeholders(id, number, total).Replace(s.PaymentInstructions)
}

func (s Settings) placeholders(id, number string, total int64) *strings.Replacer {
	return strings.NewReplacer("{id}", id, "{number}", number, "{total}", s.Currency.Decimal(total), "{total_minor}", fmt.Sprint(total))
}

func (s Settings) check() error {
	if _, err := ParseCurrency(string(s.Currency)); err != nil {
		return err
	}
	if s.Lang().Code != s.Language {
		return fault.Invalid("language", "must be one of %s", strings.Join(lang.Codes(), ", "))
	}
	if link, err := url.Parse(s.PaymentURL("id", "number", 1)); s.PaymentLink != "" && (err != nil || link.Scheme != "https" || link.Host == "") {
		return fault.Invalid("payment_link", "must start with https://")
	}
	return cmp.Or(
		fault.CheckName("name", s.Name, 100),
		s.Contact.check(),
		checkZones(s.Zones),
		fault.CheckRange("hold_seconds", s.HoldSeconds, 1, int64(MaxHold/time.Second)),
		fault.CheckText("payment_instructions", s.PaymentInstructions, 4000),
		fault.CheckLine("payment_link", s.PaymentLink, 2000),
	)
}

// A Cache keeps the settings in memory, so that no request reads them from the database.
type Cache struct {
	db      *store.DB
	mu      sync.Mutex // keeps a slow refresh from undoing an update
	current atomic.Pointer[Settings]
}

// Load reads the settings.
func Load(ctx context.Context, db *store.DB) (*Cache, error) {
	c := &Cache{db: db}
	return c, c.refresh(ctx)
}

// Get gives the settings as of this node's last update or refresh.
func (c *Cache) Get() Settings { return *c.current.Load() }

// Update changes the settings. Other nodes follow within a second.
func (c *Cache) Update(ctx context.Context, edit func(*Settings)) error {
	return c.Revise(ctx, func(s *Settings) error {
		edit(s)
		return nil
	})
}

// Revise is Update for an edit that may refuse. The settings are locked while it runs.
func (c *Cache) Revise(ctx context.Context, edit func(*Settings) error) error {
	return c.reviseIn(ctx, func(_ *store.Tx, s *Settings) error { return edit(s) })
}

func (c *Cache) reviseIn(ctx context.Context, edit func(*store.Tx, *Settings) error) error {
	err := c.db.Transact(ctx, func(tx *store.Tx) error {
		if err := tx.SettingLock(ctx, rowName); err != nil {
			return err
		}
		s, err := read(ctx, tx.Queries)
		if err != nil {
			return err
		}
		if err := edit(tx, &s); err != nil {
			return err
		}
		if err := s.check(); err != nil {
			return err
		}
		value, err := json.Marshal(s)
		if err != nil {
			return err
		}
		return tx.SettingUpdate(ctx, dbgen.SettingUpdateParams{Name: rowName, Value: string(value)})
	})
	if err != nil {
		return err
	}
	return c.refresh(ctx)
}

// Follow picks up other nodes' updates until ctx ends.
func (c *Cache) Follow(ctx context.Context) {
	for wait.Sleep(ctx, refreshEvery) {
		if err := c.refresh(ctx); err != nil {
			slog.Debug("settings were not refreshed", "error", err)
		}
	}
}

func (c *Cache) refresh(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, err := read(ctx, c.db.Queries)
	if err == nil {
		c.current.Store(&s)
	}
	return err
}

func read(ctx context.Context, q *dbgen.Queries) (Settings, error) {
	s := defaults
	value, err := q.SettingGet(ctx, rowName)
	if errors.Is(err, sql.ErrNoRows) {
		return s, nil
	} else if err != nil {
		return s, fmt.Errorf("read settings: %w", err)
	}
	return s, json.Unmarshal([]byte(value), &s)
}
