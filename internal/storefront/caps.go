package storefront

import (
	"log/slog"
	"sync"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/visitor"
)

// Caps limit one visitor's unpaid orders, which could otherwise hold all the stock. Zero is no cap.
type Caps struct {
	UnitsPerOrder   int64
	HoldsPerSession int
	HoldsPerPhone   int
	HoldsPerAddress int
}

// visitorCaps are the caps that new cookies do not lift: a signed-in shopper's phone, or else a guest's networks.
func (s *Storefront) visitorCaps(r *request, phone string) (caps []order.HoldCap) {
	switch {
	case phone != "" && s.Caps.HoldsPerPhone > 0:
		caps = append(caps, order.HoldCap{Holder: phone, Max: s.Caps.HoldsPerPhone})
	case phone == "" && s.Caps.HoldsPerAddress > 0:
		for _, network := range visitor.Networks(s.clientAddress(r)) {
			caps = append(caps, order.HoldCap{Holder: network.Name, Max: s.Caps.HoldsPerAddress * network.Visitors})
		}
	}
	return caps
}

func (s *Storefront) clientAddress(r *request) string {
	address := r.ClientIP()
	if forwarded := r.GetHeader("X-Forwarded-For"); forwarded != "" && forwarded != address && address == r.RemoteIP() {
		s.proxyWarning.Do(func() {
			slog.Warn("a request was forwarded from an address that is not a trusted proxy: if that proxy is yours, name it in --trusted-proxy, or all shoppers share one address and its caps", "address", address)
		})
	}
	return address
}

// An orderRate counts each visitor's orders on this node in the current hour. The caps on
// holds do not stop someone who orders and cancels without end, or who orders what is free.
type orderRate struct {
	mu     sync.Mutex
	ends   time.Time
	placed map[string]int
}

const (
	ordersPerHold      = 12      // in an hour, for each hold that a visitor may have
	maxCountedVisitors = 100_000 // bounds memory: one more starts the next hour early
)

// hourlyCaps gives the caps on orders in an hour. A free order keeps its stock for good, so a visitor gets only one for each hold.
func hourlyCaps(holds []order.HoldCap, free bool) (caps []order.HoldCap) {
	for _, c := range holds {
		caps = append(caps, order.HoldCap{Holder: c.Holder, Max: c.Max * ordersPerHold})
		if free {
			caps = append(caps, order.HoldCap{Holder: order.FreeHolderPrefix + c.Holder, Max: c.Max})
		}
	}
	return caps
}

// take counts an order against each cap, or refuses it. giveBack is for an order that was not made after all.
func (o *orderRate) take(caps []order.HoldCap, now time.Time) (giveBack func(), err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if now.After(o.ends) || len(o.placed) > maxCountedVisitors {
		o.ends, o.placed = now.Add(time.Hour), map[string]int{}
	}
	placed := o.placed
	for _, c := range caps {
		if placed[c.Holder] >= c.Max {
			refusal := lang.Refusal(fault.TooSoon, "checkout.too_many")
			refusal.RetryAfter = o.ends.Sub(now)
			return nil, refusal
		}
	}
	for _, c := range caps {
		placed[c.Holder]++
	}
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		for _, c := range caps {
			if placed[c.Holder]--; placed[c.Holder] == 0 {
				delete(placed, c.Holder)
			}
		}
	}, nil
}
