package event

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/wait"
)

const (
	readerPage = 1024
	// absentChecks is a day of calls to Prune. It counts calls, so that neither a shop that was off nor a clock that jumped drops a reader.
	absentChecks = 24 * 60
)

// A Reader is a part of the shop that follows the feed, with a cursor that all nodes share.
// Any number of nodes can run one safely, but all except one would work in vain.
type Reader struct {
	feed  *Feed
	name  string
	types []Type
}

// Reader gives the reader of that name, for some types of event. A new one starts at the end of the feed.
func (f *Feed) Reader(ctx context.Context, name string, types ...Type) (*Reader, error) {
	r := &Reader{f, name, types}
	return r, r.Attend(ctx)
}

// Attend says that a node runs the reader. After a day of running without that, the shop forgets the reader and its backlog.
func (r *Reader) Attend(ctx context.Context) error {
	end, err := r.feed.publishedEnd(ctx)
	if err != nil {
		return err
	}
	return r.feed.db.EventReaderAttend(ctx, dbgen.EventReaderAttendParams{Name: r.name, ReadThrough: end.position})
}

func (f *Feed) presentReaders(ctx context.Context) ([]dbgen.EventReader, error) {
	if err := f.db.EventReaderCountAbsence(ctx); err != nil {
		return nil, err
	}
	if err := f.db.EventReaderDeleteAbsent(ctx, absentChecks); err != nil {
		return nil, err
	}
	return f.db.EventReaderList(ctx)
}

// A Handler acts on events in the transaction that moves the cursor past them, so
// what it writes there, such as a message for the outbox, is written once for each.
type Handler func(ctx context.Context, tx *store.Tx, events []Event) error

// Follow hands every event to handle, in order, until ctx ends or something fails.
func (r *Reader) Follow(ctx context.Context, handle Handler) error {
	reading, err := r.Resume(ctx)
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		events, through, err := reading.Next(ctx)
		if err == nil {
			err = reading.Save(ctx, through, func(tx *store.Tx) error {
				if len(events) == 0 {
					return nil
				}
				return handle(ctx, tx, events)
			})
		}
		if err != nil {
			return err
		}
		reading.Position = through
	}
	return ctx.Err()
}

// A Reading is one node's run of a Reader, for those that Follow does not suit.
// One goroutine may call Next and Sample while another calls Save.
type Reading struct {
	// Position is the last event that has been taken up. The caller moves it, and may run ahead of Save.
	Position int64
	Problem  string // as it was stored when the reading began

	*Reader
	saved int64
	pace  pace
}

// Resume starts at the stored cursor.
func (r *Reader) Resume(ctx context.Context) (*Reading, error) {
	row, err := r.feed.db.EventReaderGet(ctx, r.name)
	return &Reading{Position: row.ReadThrough, Problem: row.Problem, Reader: r, saved: row.ReadThrough}, err
}

// Next gives the events after Position, and the last position that it looked at. It first
// pauses briefly if it has caught up, or if orders are pouring in; it may then find nothing.
func (r *Reading) Next(ctx context.Context) (events []Event, through int64, err error) {
	pause, limit := r.pace.next(r.Position)
	if !wait.Sleep(ctx, pause) {
		return nil, r.Position, ctx.Err()
	}
	end, err := r.feed.publishedEnd(ctx)
	if err != nil {
		return nil, r.Position, err
	}
	if r.pace.observe(time.Now(), end.position); end.position == r.Position {
		return nil, r.Position, nil
	}
	events, next, err := r.feed.scan(ctx, cursor{position: r.Position}, limit, r.types)
	return events, next.position, err
}

// Sample gives a few of the events after Position, each of another type, chosen at random.
func (r *Reading) Sample(ctx context.Context) ([]Event, error) {
	end, err := r.feed.publishedEnd(ctx)
	if err != nil || end.position <= r.Position {
		return nil, err
	}
	from := max(r.Position, r.Position+rand.N(end.position-r.Position)-readerPage/2)
	events, _, err := r.feed.scan(ctx, cursor{position: from}, readerPage, r.types)
	var sample []Event
	seen := map[Type]bool{}
	for _, i := range rand.Perm(len(events)) {
		if e := events[i]; !seen[e.Type] {
			seen[e.Type], sample = true, append(sample, e)
		}
	}
	return sample, err
}

// Save moves the stored cursor, in one transaction with write. It fails with store.ErrConflict if another node has moved it.
func (r *Reading) Save(ctx context.Context, through int64, write func(*store.Tx) error) error {
	if through == r.saved {
		return nil
	}
	err := r.feed.db.Try(ctx, func(tx *store.Tx) error {
		if err := tx.Buffered.EventReaderAdvance(ctx, dbgen.EventReaderAdvanceParams{Name: r.name, FromPosition: r.saved, ToPosition: through}); err != nil {
			return err
		}
		if err := tx.Expect(ctx, 1); err != nil {
			return err
		}
		return write(tx)
	})
	if err == nil {
		r.saved = through
	}
	return err
}

// SetProblem says why the reader's deliveries fail, or with "" that they work.
func (r *Reader) SetProblem(ctx context.Context, problem string) error {
	return r.feed.db.EventReaderSetProblem(ctx, dbgen.EventReaderSetProblemParams{Name: r.name, Problem: problem})
}

// A Backlog is how far behind a reader is.
type Backlog struct {
	Reader  string
	Events  int64         // of every type, so also those that the reader will pass over
	Lag     time.Duration // the age of the oldest
	Problem string
}

// Backlogs describes every reader. It writes nothing, so it leaves out what has yet to be published.
func (f *Feed) Backlogs(ctx context.Context) ([]Backlog, error) {
	readers, err := f.db.EventReaderList(ctx)
	if err != nil {
		return nil, err
	}
	end, err := f.end(ctx)
	if err != nil {
		return nil, err
	}
	backlogs := make([]Backlog, len(readers))
	for i, r := range readers {
		backlogs[i] = Backlog{Reader: r.Name, Events: end.position - r.ReadThrough, Problem: r.Problem}
		if backlogs[i].Events > 0 {
			oldest, err := f.db.EventGetAt(ctx, r.ReadThrough+1)
			if err != nil {
				return nil, err
			}
			backlogs[i].Lag = max(0, time.Duration(oldest.AgeMicros)*time.Microsecond)
		}
	}
	return backlogs, nil
}
