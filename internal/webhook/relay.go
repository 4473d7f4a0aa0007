package webhook

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/wait"
)

const (
	// maxUnsaved pages can be posted while an earlier one waits for a slow reply. A crash repeats them.
	maxUnsaved = 2048
	// stopGrace is how long a stopping node waits for replies, and then again for the database.
	stopGrace = 2 * time.Second
)

// DefaultTypes are the events that are posted unless the operator names others: all but those that every sale causes.
func DefaultTypes() []event.Type {
	return slices.DeleteFunc(slices.Clone(event.Types), func(t event.Type) bool { return t == event.StockChanged })
}

// A Relay posts the feed's events to a receiver. An event that fails moves to the outbox, and
// the others go on. Once many fail in a row, the rest stay in the feed until a probe gets through.
type Relay struct {
	Orders *order.Service
	Outbox *outbox.Outbox
	Send   outbox.Sender
}

// A page is the posts up to a position. The cursor passes it once each has arrived or has a row.
type page struct {
	through  int64
	underWay sync.WaitGroup

	mu     sync.Mutex
	failed []*outbox.Undelivered
}

// A relayRun is one node's turn at a Relay.
type relayRun struct {
	*Relay
	reading  *event.Reading
	health   *health
	slots    chan struct{}
	pages    chan *page
	problem  string          // as it is stored
	probed   map[string]bool // events ahead of the cursor that arrived as probes
	probes   sync.WaitGroup
	loggedAt time.Time
}

// Run posts events until ctx ends or the database fails.
func (r *Relay) Run(ctx context.Context, reader *event.Reader) error {
	reading, err := reader.Resume(ctx)
	if err != nil {
		return err
	}
	run := &relayRun{
		Relay: r, reading: reading, health: newHealth(reading.Problem), problem: reading.Problem, probed: map[string]bool{},
		slots: make(chan struct{}, outbox.Slots(outbox.Webhooks)), pages: make(chan *page, maxUnsaved),
	}
	defer run.probes.Wait()
	group, ctx := errgroup.WithContext(ctx)
	// Posts and their record outlive ctx, so that a node that stops repeats nothing.
	posting, saving := outliving(ctx, stopGrace), outliving(ctx, 2*stopGrace)
	group.Go(func() error { return run.savePages(saving) })
	group.Go(func() error {
		defer close(run.pages)
		for {
			if err := run.step(ctx, posting); err != nil {
				return err
			}
		}
	})
	return group.Wait()
}

// outliving gives a context that ends some time after ctx.
func outliving(ctx context.Context, grace time.Duration) context.Context {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later
}

func (r *relayRun) step(ctx, posting context.Context) error {
	if err := r.checkReceiver(ctx); err != nil {
		return err
	}
	if r.health.down() {
		wait.Sleep(ctx, firstProbe/10)
		return ctx.Err()
	}
	events, through, err := r.reading.Next(ctx)
	if err != nil || through == r.reading.Position {
		return err
	}
	p := &page{through: through}
	err = render(ctx, r.Orders, events, false, func(e event.Event, body []byte) {
		if e.Position <= p.through && !r.post(ctx, posting, p, e, body) {
			p.through = e.Position - 1
		}
	})
	if err != nil {
		return err
	}
	r.reading.Position = p.through
	select {
	case r.pages <- p:
		return nil
	case <-posting.Done():
		return ctx.Err()
	}
}

// post starts an event's first attempt as soon as a slot is free, unless the node is stopping or the receiver is down.
func (r *relayRun) post(ctx, posting context.Context, p *page, e event.Event, body []byte) bool {
	if r.probed[e.ID] {
		delete(r.probed, e.ID)
		return true
	}
	select {
	case r.slots <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	if r.health.down() || ctx.Err() != nil {
		<-r.slots
		return false
	}
	p.underWay.Go(func() {
		defer func() { <-r.slots }()
		if failed := r.try(posting, e, body); failed != nil {
			failed.Body = storedBody(e, body)
			p.mu.Lock()
			defer p.mu.Unlock()
			p.failed = append(p.failed, failed)
		}
	})
	return true
}

func (r *relayRun) try(ctx context.Context, e event.Event, body []byte) *outbox.Undelivered {
	failed := outbox.TryWebhook(ctx, r.Send, outbox.Message{ID: e.ID, Kind: string(e.Type), Body: body})
	if failed == nil {
		r.health.succeed()
	} else {
		r.health.fail(failed.Problem())
	}
	return failed
}

func (r *relayRun) savePages(ctx context.Context) error {
	for p := range r.pages {
		var failed []*outbox.Undelivered
		for waiting := len(r.pages); ; waiting-- { // those that queued up meanwhile share the commit
			p.underWay.Wait()
			if failed = append(failed, p.failed...); waiting == 0 {
				break
			}
			p = <-r.pages
		}
		if err := r.reading.Save(ctx, p.through, func(tx *store.Tx) error { return r.Outbox.AddUndelivered(ctx, tx, failed) }); err != nil {
			return err
		}
	}
	return nil
}
