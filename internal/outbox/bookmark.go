package outbox

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// A bookmark is where in the queue a dispatcher reads on. While an export or a
// backup holds a snapshot, the index keeps an entry for every message already
// sent, and reading from the start would make each round slower than the last.
type bookmark struct {
	at       time.Time
	rewindAt time.Time
}

var longAgo = time.Unix(0, 0)

// A message can commit behind the bookmark, so it is rewound often: but for at most a tenth of the time.
const (
	rewindEvery = 50 * time.Millisecond
	rewindShare = 10
)

func (b *bookmark) stale() bool { return time.Now().After(b.rewindAt) }

// seek moves to the first message that is due, and reports whether there is one. It locks nothing.
func (b *bookmark) seek(ctx context.Context, db *store.DB, channel Channel) (bool, error) {
	start, rewind, since := time.Now(), b.stale(), b.at
	if rewind {
		since = longAgo
	}
	front, err := db.OutboxGetFront(ctx, dbgen.OutboxGetFrontParams{Channel: channel, DueSince: since})
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, err
	}
	if rewind {
		b.rewindAt = start.Add(min(max(rewindEvery, rewindShare*time.Since(start)), lease))
	}
	if err == nil {
		b.at = front.DueAt
	}
	return err == nil, nil
}
