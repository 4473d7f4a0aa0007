package order

import (
	"context"
	"hash/crc32"
	"slices"
	"time"

	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/stock"
)

// A Placer places orders under one strategy.
type Placer struct {
	service  *Service
	strategy stock.Strategy
	locked   *lockedRows // products
	lanes    [2]*lane
	oneLane  lock.Cooldown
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
	p.lanes = [...]*lane{newLane(p), newLane(p)}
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
	if err := p.laneFor(&r).pipeline.submit(ctx, one); err != nil {
		return Placed{}, err
	}
	return one.result, nil
}

// oneLaneFor is long, because each change to one lane can cost a conflict.
const oneLaneFor = 10 * time.Second

// laneFor gives each lane half of the products, so that the database works on one batch while it flushes another.
// That pays only while the lanes share no row. An order that needs both, or a holder or a group's tally, which
// either may need, sends all orders to the first for a while. Versions settle the races that remain.
func (p *Placer) laneFor(r *Request) *lane {
	half := halfOf(r.Lines[0].SKU)
	if len(r.HoldCaps) > 0 || slices.ContainsFunc(r.Lines[1:], func(l Line) bool { return halfOf(l.SKU) != half }) {
		p.oneLane.Start(oneLaneFor)
	}
	if p.oneLane.Active() || p.service.config.MaxBatch == 1 {
		return p.lanes[0]
	}
	return p.lanes[half]
}

func halfOf(sku string) uint32 { return crc32.ChecksumIEEE([]byte(sku)) % 2 }
