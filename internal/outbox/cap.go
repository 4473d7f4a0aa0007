package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// ErrNoDatabase is the failure of a sender that needed the database first.
var ErrNoDatabase = &Failure{Kind: Temporary, Why: "the database did not answer"}

// A DailyCap is the most messages under one name in a day, on all nodes together. Zero is no cap.
type DailyCap struct {
	Name string
	Most int64
	Why  string // the problem of a message that is over it
}

// Send calls send unless the cap is reached. A message that surely did not arrive is not counted.
func (c DailyCap) Send(ctx context.Context, db *store.DB, send func() error) error {
	if c.Most == 0 {
		return send()
	}
	now, err := db.ServerNow(ctx)
	if err != nil {
		return ErrNoDatabase
	}
	today := now.Truncate(24 * time.Hour)
	switch taken, err := db.SMSQuotaTake(ctx, dbgen.SMSQuotaTakeParams{Day: today, Name: c.Name, Most: c.Most}); {
	case err != nil:
		return ErrNoDatabase
	case taken == 0:
		return &Failure{Kind: Permanent, Why: c.Why}
	}
	err = send()
	if failure, ok := errors.AsType[*Failure](err); ok && failure.Kind != MaybeDelivered {
		// If this fails too, the count stays too high, which is the safe side.
		_ = db.SMSQuotaGiveBack(context.WithoutCancel(ctx), dbgen.SMSQuotaGiveBackParams{Day: today, Name: c.Name})
	}
	return err
}
