package outbox

import (
	"context"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// A position is the due time from which a dispatcher reads the queue. While an export or a
// backup holds a snapshot, the index keeps an entry for every message already
// sent, and reading from the start would make each round slower than the last.
type position struct {
	at       time.Time
	rewindAt time.Time
}

var queueStart = time.Unix(0, 0)

// A message can commit behind the position, so it is rewound often. Those slower reads get at most a tenth of the time.
const (
	rewindEvery = 50 * time.Millisecond
	rewindShare = 10
)

func (p *position) stale() bool { return time.Now().After(p.rewindAt) }

// seek moves to the first message that is due, and reports whether there is one. It locks nothing.
func (p *position) seek(ctx context.Context, db *store.DB, channel Channel) (bool, error) {
	start, rewind, since := time.Now(), p.stale(), p.at
	if rewind {
		since = queueStart
	}
	front, err := db.OutboxGetFront(ctx, dbgen.OutboxGetFrontParams{Channel: channel, DueSince: since})
	if store.UnlessNoRows(err) != nil {
		return false, err
	}
	if rewind {
		p.rewindAt = start.Add(min(max(rewindEvery, rewindShare*time.Since(start)), lease))
	}
	if err == nil {
		p.at = front.DueAt
	}
	return err == nil, nil
}
