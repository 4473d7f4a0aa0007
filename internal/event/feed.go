package event

import (
	"context"
	"slices"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// KeepDays is how long an event can be read, at the least.
const KeepDays = 30

// A Feed publishes, reads and prunes the events of one shop.
type Feed struct {
	db         *store.DB
	publishing chan struct{} // this node's publishers take turns, since all but one would lose
}

// New makes a feed, with connections of its own.
func New(db *store.DB) *Feed {
	return &Feed{db: db.Fork("feed", 8), publishing: make(chan struct{}, 1)}
}

// Publish gives a position to every event that had committed when it was called.
// Readers call it themselves, so none waits for another node.
func (f *Feed) Publish(ctx context.Context) error {
	select {
	case f.publishing <- struct{}{}:
		defer func() { <-f.publishing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	more, err := f.db.EventPendingExists(ctx)
	for more && err == nil {
		err = f.db.Retry(func() (err error) {
			more, err = f.publishSome(ctx)
			return err
		}, func(err error) bool { return store.IsDuplicate(err) || store.IsLostRace(err) })
	}
	return err
}

// publishSome moves the oldest pending rows to the end of the feed. Nodes that read the same
// end insert the same first position, and only one commits. Its writes and its commit are
// one packet, so a node that freezes leaves no row locked.
func (f *Feed) publishSome(ctx context.Context) (more bool, err error) {
	const most = 256
	end, err := f.end(ctx)
	if err != nil {
		return false, err
	}
	pending, err := f.db.EventPendingList(ctx, most)
	if err != nil || len(pending) == 0 {
		return false, err
	}
	rows, ids, next := make([]dbgen.EventInsertParams, len(pending)), make([]int64, len(pending)), end.position+1
	for i, p := range pending {
		rows[i], ids[i] = dbgen.EventInsertParams{FirstPosition: next, Stamp: p.Stamp, Size: p.Size, CreatedAt: p.CreatedAt, Items: p.Items}, p.ID
		next += p.Size
	}
	return len(pending) == most, f.db.Try(ctx, func(tx *store.Tx) error {
		if err := store.BufferRows(ctx, tx, (*dbgen.Queries).EventInsert, rows); err != nil {
			return err
		}
		return tx.Buffered.EventPendingDelete(ctx, ids)
	})
}

// end is the cursor after the last event that has a position.
func (f *Feed) end(ctx context.Context) (cursor, error) {
	last, err := f.db.EventGetLast(ctx)
	if err != nil {
		return cursor{}, store.UnlessNoRows(err)
	}
	return cursorAfter(last.FirstPosition, last.Size, last.Stamp), nil
}

// publishedEnd is the cursor after all that has committed.
func (f *Feed) publishedEnd(ctx context.Context) (cursor, error) {
	if err := f.Publish(ctx); err != nil {
		return cursor{}, err
	}
	return f.end(ctx)
}

// Prune deletes old events, but none that one of the shop's own readers has yet to read. So
// a database clock that jumps ahead costs no webhook and no text. Call it once a minute.
func (f *Feed) Prune(ctx context.Context) error {
	readers, err := f.presentReaders(ctx)
	if err != nil {
		return err
	}
	return store.ChangeInBatches(ctx, func(ctx context.Context, limit int32) (deleted int64, err error) {
		rows, err := f.db.EventListOldest(ctx, limit+1)
		if kept := slices.IndexFunc(rows, func(row dbgen.EventListOldestRow) bool {
			return row.AgeDays < KeepDays || slices.ContainsFunc(readers, func(r dbgen.EventReader) bool { return r.ReadThrough < row.FirstPosition+row.Size-1 })
		}); kept >= 0 {
			rows = rows[:kept]
		}
		if err != nil || len(rows) == 0 {
			return 0, err
		}
		// The last stays, emptied: it keeps the count of positions, and a cursor at its end is still good.
		last := rows[len(rows)-1].FirstPosition
		err = f.db.Transact(ctx, func(tx *store.Tx) error {
			if deleted, err = tx.EventDeleteBefore(ctx, last); err != nil {
				return err
			}
			return tx.EventEmpty(ctx, last)
		})
		return deleted, err
	})
}
