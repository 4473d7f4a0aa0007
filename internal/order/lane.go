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

// A lane commits some of a Placer's orders, one batch after another.
type lane struct {
	*Placer
	pipeline   *pipeline[*placeTask]
	policy     retryPolicy
	cache      stock.RowCache
	tallyCache tallyCache
}

func newLane(p *Placer) *lane {
	s, l := p.service, &lane{Placer: p}
	// Without batching, transactions run side by side, and could not share the cache.
	l.policy = retryPolicy{guard: p.strategy.Guard, hasCache: p.strategy.CacheReads && s.config.MaxBatch > 1}
	l.pipeline = newPipeline(s.config, PlaceEndpoint, p.strategy.Name, l.commit,
		table[*placeTask]{p.locked, func(one *placeTask, skus []string) []string { return appendSKUs(skus, one.Lines) }},
		table[*placeTask]{s.lockedBuyers, (*placeTask).appendBuyers})
	return l
}

// commit makes attempts at a batch until one commits, or the policy gives up.
func (l *lane) commit(ctx context.Context, tasks []*placeTask) error {
	skus := make([]string, 0, len(tasks))
	for _, one := range tasks {
		skus = appendSKUs(skus, one.Lines)
	}
	skus = distinct(skus)
	guard, names := l.strategy.Guard, prefixed("product:", skus)
	var again bool
	err := guard.DB.Retry(func() error {
		b := &placeBatch{attempt: l.policy.next(isLarge(tasks[0])), tasks: tasks, skus: skus, holders: holders{}, hold: l.service.config.Hold()}
		err := guard.Try(ctx, names, func(tx *store.Tx) error { return l.try(ctx, tx, b) })
		again = l.policy.record(b.found, err)
		return err
	}, func(error) bool { return again })
	if again { // time ran out, and nothing is wrong with the requests
		return store.InTheWay(err)
	}
	return err
}

// try is the body of one transaction.
func (l *lane) try(ctx context.Context, tx *store.Tx, b *placeBatch) error {
	if l.locked.among(b.skus) { // found out while this batch waited for its guard
		return errRowLocked
	}
	if err := l.readProducts(ctx, tx, b); err != nil {
		return err
	}
	// Nodes that insert the same keys must do so in the same order, or they deadlock.
	byKey := slices.Clone(b.tasks)
	slices.SortFunc(byKey, func(a, b *placeTask) int { return bytes.Compare(a.key[:], b.key[:]) })
	for i, id := range newIDs(b.ledger.Now, len(byKey)) {
		byKey[i].id = id
	}
	if err := b.decide(ctx, tx, l.service); err != nil {
		return err
	}
	if b.tallies.coverGroups() {
		l.oneLane.Start(oneLaneFor)
	}
	return l.write(ctx, tx, b, byKey)
}

// readProducts opens the batch's ledger.
func (l *lane) readProducts(ctx context.Context, tx *store.Tx, b *placeBatch) (err error) {
	inventory, start := l.service.inventory, time.Now()
	switch b.products {
	case plainRead:
		b.ledger, err = inventory.Open(ctx, tx, b.skus, false)
	case lockingRead:
		if b.ledger, err = inventory.Open(ctx, tx, b.skus, true); err == nil {
			l.pipeline.recordLockWait(time.Since(start), len(b.skus))
		}
	case cacheRefill:
		l.cache.Clear()
		fallthrough
	case cachedRead:
		b.ledger, b.cachedProducts, err = inventory.OpenCached(ctx, tx, &l.cache, b.skus)
		if !b.cachedProducts { // a new run, in which a refusal is final
			l.tallyCache = tallyCache{}
		}
		b.tallyCache = l.tallyCache
	}
	return err
}

// write saves products, then tallies and holders, then orders. Every writer locks in that order.
func (l *lane) write(ctx context.Context, tx *store.Tx, b *placeBatch, byKey []*placeTask) error {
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
	if err := b.ledger.Save(ctx, l.strategy.Write); err != nil {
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
	return l.service.config.Announce(ctx, tx, announcements)
}
