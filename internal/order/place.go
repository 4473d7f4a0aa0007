package order

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// A Placer places orders under one strategy.
type Placer struct {
	service    *Service
	strategy   stock.Strategy
	pipeline   *pipeline[*placeTask]
	locked     *lockedRows // products
	policy     retryPolicy
	cache      stock.RowCache
	tallyCache tallyCache
}

// A placeTask is a request on its way to a result.
type placeTask struct {
	taskState
	buyerUse
	Request
	key         requestKey
	fingerprint int64
	id          string // of the order, should it be granted
	result      Placed
	payment     *Update // of an order that is paid as it is placed
}

func (p *placeTask) weight() int { return len(p.Lines) }

func (p *placeTask) granted() bool { return p.err == nil && !p.result.Replayed }

// asPlaced is the granted order at version 1.
func (p *placeTask) asPlaced() *Order {
	if p.payment != nil {
		return p.payment.Before
	}
	return &p.result.Order
}

// payAtOnce takes the granted order on to Paid, as a separate step would.
func (p *placeTask) payAtOnce() error {
	o, before := &p.result.Order, p.result.Order
	err := o.record(Event{Kind: EventKind(Paid), Actor: o.PlacedBy, At: o.CreatedAt})
	p.payment = &Update{Before: &before, After: o, Events: o.Events}
	return err
}

func newPlacer(s *Service, strategy stock.Strategy, lockedProducts *lockedRows) *Placer {
	p := &Placer{service: s, strategy: strategy, locked: lockedProducts}
	// Without batching, transactions run side by side, and could not share the cache.
	p.policy = retryPolicy{guard: strategy.Guard, hasCache: strategy.CacheReads && s.config.MaxBatch > 1}
	p.pipeline = newPipeline(s.config, PlaceEndpoint, strategy.Name, p.commit,
		table[*placeTask]{lockedProducts, func(p *placeTask, skus []string) []string { return appendSKUs(skus, p.Lines) }},
		table[*placeTask]{s.lockedBuyers, (*placeTask).appendBuyers})
	return p
}

// Strategy is the name of the placer's strategy.
func (p *Placer) Strategy() string { return p.strategy.Name }

// Place returns once the order is durable, or refused.
func (p *Placer) Place(ctx context.Context, r Request) (placed Placed, err error) {
	if report := p.service.config.Placed; report != nil {
		defer func() { report(placed.Replayed, err) }()
	}
	if err := r.normalize(); err != nil {
		return Placed{}, err
	}
	one := &placeTask{Request: r}
	one.key, one.fingerprint = r.digests()
	if err := p.pipeline.submit(ctx, one); err != nil {
		return Placed{}, err
	}
	return one.result, nil
}

// commit makes attempts at a batch until one commits, or the policy gives up.
func (p *Placer) commit(ctx context.Context, tasks []*placeTask) error {
	skus := make([]string, 0, len(tasks))
	for _, one := range tasks {
		skus = appendSKUs(skus, one.Lines)
	}
	skus = distinct(skus)
	guard, names := p.strategy.Guard, prefixed("product:", skus)
	var again bool
	err := guard.DB.Retry(func() error {
		b := &placeBatch{attempt: p.policy.next(isLarge(tasks[0])), tasks: tasks, skus: skus, holders: holders{}, hold: p.service.config.Hold()}
		err := guard.Try(ctx, names, func(tx *store.Tx) error { return p.try(ctx, tx, b) })
		again = p.policy.record(b.found, err)
		return err
	}, func(error) bool { return again })
	if again { // time ran out, and nothing is wrong with the requests
		return store.InTheWay(err)
	}
	return err
}

// try is the body of one transaction.
func (p *Placer) try(ctx context.Context, tx *store.Tx, b *placeBatch) error {
	if p.locked.among(b.skus) { // found out while this batch waited for its guard
		return errRowLocked
	}
	if err := p.readProducts(ctx, tx, b); err != nil {
		return err
	}
	// Nodes that insert the same keys must do so in the same order, or they deadlock.
	byKey := slices.Clone(b.tasks)
	slices.SortFunc(byKey, func(a, b *placeTask) int { return bytes.Compare(a.key[:], b.key[:]) })
	for i, id := range newIDs(b.ledger.Now, len(byKey)) {
		byKey[i].id = id
	}
	if err := b.decide(ctx, tx, p.service); err != nil {
		return err
	}
	return p.write(ctx, tx, b, byKey)
}

// readProducts opens the batch's ledger.
func (p *Placer) readProducts(ctx context.Context, tx *store.Tx, b *placeBatch) (err error) {
	inventory, start := p.service.inventory, time.Now()
	switch b.products {
	case plainRead:
		b.ledger, err = inventory.Open(ctx, tx, b.skus, false)
	case lockingRead:
		if b.ledger, err = inventory.Open(ctx, tx, b.skus, true); err == nil {
			p.pipeline.recordLockWait(time.Since(start), len(b.skus))
		}
	case cacheRefill:
		p.cache.Clear()
		fallthrough
	case cachedRead:
		b.ledger, b.cachedProducts, err = inventory.OpenCached(ctx, tx, &p.cache, b.skus)
		if !b.cachedProducts { // a new run, in which a refusal is final
			p.tallyCache = tallyCache{}
		}
		b.tallyCache = p.tallyCache
	}
	return err
}

// write saves products, then tallies and holders, then orders. Every writer locks in that order.
func (p *Placer) write(ctx context.Context, tx *store.Tx, b *placeBatch, byKey []*placeTask) error {
	granted := slices.DeleteFunc(byKey, func(one *placeTask) bool { return !one.granted() })
	var references []dbgen.OrderReferenceInsertParams
	var payments []Update
	announcements := make([]Announcement, 0, len(granted))
	for _, one := range granted {
		if one.Reference != "" {
			references = append(references, dbgen.OrderReferenceInsertParams{Reference: one.Reference, OrderID: one.id})
		}
		announcements = append(announcements, Announcement{one.asPlaced(), one.result.placedEvent()})
		if one.payment != nil {
			payments = append(payments, *one.payment)
			announcements = append(announcements, Announcement{&one.result.Order, one.payment.Events[0]})
		}
	}
	if err := b.ledger.Save(ctx, p.strategy.Write); err != nil {
		return err
	}
	// As with cached products, locking first would slow every batch of a run that nothing has disturbed.
	if err := b.tallies.save(ctx, tx, !b.cachedProducts); err != nil {
		return err
	}
	if err := b.holders.save(ctx, tx); err != nil {
		return err
	}
	if err := insertOrders(ctx, tx, granted); err != nil {
		return err
	}
	if err := store.BufferRows(ctx, tx, (*dbgen.Queries).OrderReferenceInsert, references); err != nil {
		return err
	}
	if err := CompareAndSet(ctx, tx, payments); err != nil || len(announcements) == 0 {
		return err
	}
	return p.service.config.Announce(ctx, tx, announcements)
}
