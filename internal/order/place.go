package order

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// replaySpell is how long a placer looks up every key after meeting a used one.
const replaySpell = time.Second

// A Placer places orders under one strategy.
type Placer struct {
	book     *Book
	strategy stock.Strategy
	pipeline *pipeline[*placement]
	held     *heldRows
	memory   *stock.Memory // nil unless the strategy guesses, and batches take turns
	replays  lock.Spell
}

// A placement is a request on its way to a result.
type placement struct {
	ticket
	Request
	key         requestKey
	fingerprint int64
	id          string // of the order, should it be granted
	result      Placed
}

func (p *placement) weight() int { return len(p.Lines) }

func (p *placement) granted() bool { return p.err == nil && !p.result.Replayed }

func newPlacer(b *Book, strategy stock.Strategy, heldProducts *heldRows) *Placer {
	p := &Placer{book: b, strategy: strategy, held: heldProducts}
	if strategy.Guesses && b.config.MaxBatch > 1 {
		p.memory = new(stock.Memory)
	}
	p.pipeline = newPipeline(b.config, PlaceEndpoint, strategy.Name, p.commit,
		claim[*placement]{heldProducts, func(p *placement, skus []string) []string { return appendSKUs(skus, p.Lines) }})
	return p
}

// Strategy is the name of the placer's strategy.
func (p *Placer) Strategy() string { return p.strategy.Name }

// Place returns once the order is durable, or refused.
func (p *Placer) Place(ctx context.Context, r Request) (placed Placed, err error) {
	if tell := p.book.config.Placed; tell != nil {
		defer func() { tell(placed.Replayed, err) }()
	}
	if err := r.normalize(); err != nil {
		return Placed{}, err
	}
	one := &placement{Request: r}
	one.key, one.fingerprint = r.digests()
	if err := p.pipeline.submit(ctx, one); err != nil {
		return Placed{}, err
	}
	return one.result, nil
}

func (p *Placer) commit(ctx context.Context, batch []*placement) error {
	skus := make([]string, 0, len(batch))
	for _, one := range batch {
		skus = appendSKUs(skus, one.Lines)
	}
	skus = distinct(skus)
	// Nodes that insert the same keys must do so in the same order, or they deadlock.
	byKey := slices.Clone(batch)
	slices.SortFunc(byKey, func(a, b *placement) int { return bytes.Compare(a.key[:], b.key[:]) })

	var last *sale
	err := p.strategy.Guard.Do(ctx, prefixed("product:", skus), func(tx *store.Tx, forUpdate bool) error {
		if p.held.among(skus) { // found out while this batch waited for its guard
			return errParks
		}
		ledger, err := p.open(ctx, tx, skus, forUpdate)
		if err != nil {
			return err
		}
		for i, id := range newIDs(ledger.Now, len(byKey)) {
			byKey[i].id = id
		}
		last = &sale{tx: tx, ledger: ledger, hold: p.book.config.Hold(), keys: newUsedKeys(len(batch))}
		if err := p.decide(ctx, last, batch); err != nil {
			return err
		}
		return p.write(ctx, last, byKey)
	})
	if err == nil && !last.refused { // after a refusal more are likely, and each would waste a guess
		last.ledger.Remember()
	}
	return err
}

// decide leaves it to the unique index to find the rare used key, unless one has been met lately.
func (p *Placer) decide(ctx context.Context, s *sale, batch []*placement) error {
	s.tx.RetryIf(store.IsDuplicate)
	if store.IsDuplicate(s.tx.Retrying) {
		p.replays.Start(replaySpell)
	}
	err := s.decide(ctx, batch, p.replays.Lasts())
	if s.keys.stored {
		p.replays.Start(replaySpell)
	}
	return err
}

func (p *Placer) open(ctx context.Context, tx *store.Tx, skus []string, forUpdate bool) (*stock.Ledger, error) {
	if p.memory != nil && !forUpdate {
		return p.book.inventory.Recall(ctx, tx, p.memory, skus)
	}
	asked := time.Now()
	ledger, err := p.book.inventory.Open(ctx, tx, skus, forUpdate)
	if err == nil && forUpdate {
		p.pipeline.lockedIn(time.Since(asked), len(skus))
	}
	return ledger, err
}

// write saves products, then buyers, then orders. Every writer locks in that order.
func (p *Placer) write(ctx context.Context, s *sale, byKey []*placement) error {
	var rows []dbgen.OrderInsertParams
	var news []Announcement
	for i, one := range byKey {
		if !one.granted() {
			continue
		}
		row, err := one.row()
		if err != nil {
			return err
		}
		rows = append(slices.Grow(rows, len(byKey)-i), row)
		if p.book.config.Announce != nil {
			news = append(news, Announcement{one.result.Order, one.result.placedEvent()})
		}
	}
	if err := s.ledger.Save(ctx, p.strategy.Write); err != nil {
		return err
	}
	if err := s.buyers.save(ctx, s.tx); err != nil {
		return err
	}
	if err := store.WriteLater(ctx, s.tx, (*dbgen.Queries).OrderInsert, rows); err != nil || len(news) == 0 {
		return err
	}
	return p.book.config.Announce(ctx, s.tx, news)
}

func (p *placement) row() (dbgen.OrderInsertParams, error) {
	o := &p.result.Order
	lines, err := json.Marshal(&o.Lines)
	return dbgen.OrderInsertParams{
		ID: o.ID, RequestKey: p.key[:], Fingerprint: p.fingerprint, Customer: o.Customer, Total: o.Total,
		CreatedAt: o.CreatedAt, ExpiresAt: store.NullTime(o.ExpiresAt), Phone: o.Phone, Email: o.Email,
		ShipName: o.ShipName, ShipAddress: o.ShipAddress, Reference: o.Reference, LineItems: string(lines),
	}, err
}
