package settings

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/wait"
)

const (
	rowName      = "shop"
	refreshEvery = time.Second
)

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
