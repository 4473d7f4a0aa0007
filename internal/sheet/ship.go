package sheet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
)

// A Shipper marks orders shipped from a file of tracking numbers.
type Shipper struct {
	Orders    *order.Service
	Inventory *stock.Inventory
	Catalog   *catalog.Catalog
}

// A Parcel is what a file says of one order, in one row or several, and what comes of it.
// Its JSON is all that Ship needs, so a preview can carry it to its confirmation.
type Parcel struct {
	Row      int    `json:"row"` // the first
	OrderID  string `json:"order"`
	Version  int64  `json:"version"` // of the order, as the plan saw it
	Carrier  string `json:"carrier"`
	Tracking string `json:"tracking"`
	Location string `json:"location"`

	Buyer   string `json:"-"`
	Units   int64  `json:"-"`
	Skipped string `json:"-"` // why there is nothing to do
	Refused string `json:"-"` // why it cannot be done
}

// Ships reports whether the parcel is neither skipped nor refused.
func (p *Parcel) Ships() bool { return p.Skipped == "" && p.Refused == "" }

// trackingSeparator parts the numbers of an order that leaves in several boxes.
const trackingSeparator = ", "

// Plan says what each label will do, and changes nothing. The carrier and the location are for rows that name none.
func (s Shipper) Plan(ctx context.Context, labels []Label, carrier, location string) ([]*Parcel, error) {
	locations, err := s.Inventory.Locations(ctx)
	if err = cmp.Or(err, s.Inventory.CheckLocation(ctx, "location", location), fault.CheckLine("carrier", carrier, order.MaxText)); err != nil {
		return nil, err
	}
	var parcels []*Parcel
	firsts, orders := map[string]*Parcel{}, map[*Parcel]*order.Order{}
	for _, l := range labels {
		p := &Parcel{Row: l.Row, Carrier: cmp.Or(l.Carrier, carrier), Tracking: l.Tracking, Location: cmp.Or(l.Location, location, stock.MainLocation)}
		o, err := s.match(ctx, l, p, locations)
		if err != nil {
			return nil, err
		}
		if parcels = append(parcels, p); !p.Ships() {
			continue
		}
		if first := firsts[o.ID]; first != nil {
			first.join(p)
		} else {
			firsts[o.ID], orders[p] = p, o
		}
	}
	taken := map[[2]string]int64{} // by SKU and location
	for _, p := range parcels {
		if p.Ships() {
			if err := s.checkStock(ctx, p, orders[p].Waiting(), taken); err != nil {
				return nil, err
			}
		}
	}
	return parcels, nil
}

// match finds a label's order and location, and judges the row by itself.
func (s Shipper) match(ctx context.Context, l Label, p *Parcel, locations []stock.Location) (*order.Order, error) {
	found, err := s.find(ctx, l.Names)
	if err != nil {
		return nil, err
	}
	var o *order.Order
	if len(found) == 1 {
		o = &found[0]
		p.OrderID, p.Version, p.Buyer = o.ID, o.Version, cmp.Or(o.ShipName, o.Email, o.Customer)
	}
	at := findLocation(locations, p.Location)
	switch {
	case l.Voided:
		p.Skipped = "the label was voided"
	case l.Tracking == "":
		p.Skipped = "it has no tracking number"
	case len(l.Names) == 0:
		p.Refused = "it names no order"
	case len(found) == 0:
		p.Refused = fmt.Sprintf("no order has the number or id %.100q", strings.Join(l.Names, " or "))
	case o == nil:
		p.Refused = "several orders have this number: give the order_id"
	case slices.ContainsFunc(o.Shipments, func(s order.Shipment) bool { return hasTracking(s.Tracking, l.Tracking) }):
		p.Skipped = "it was shipped with this tracking number already"
	case !o.Allows(order.AddShipment):
		p.Refused = fmt.Sprintf("the order is %s, and nothing of it can be shipped", o.Status)
	case o.WithdrawalOpen():
		p.Refused = "the buyer has withdrawn from the order: see its page"
	case at < 0:
		p.Refused = fmt.Sprintf("there is no location %.100q", p.Location)
	default:
		p.Location = locations[at].Code
	}
	return o, nil
}

func (s Shipper) find(ctx context.Context, names []string) (found []order.Order, err error) {
	for _, name := range names {
		if id := strings.ToUpper(name); order.IsID(id) {
			found, err = s.Orders.GetSeveral(ctx, []string{id})
		} else {
			found, err = s.Orders.ByNumber(ctx, name)
		}
		if err != nil || len(found) > 0 {
			break
		}
	}
	return found, err
}

func hasTracking(numbers, number string) bool {
	plain := func(text string) string { return "," + strings.ToUpper(strings.ReplaceAll(text, " ", "")) + "," }
	return strings.Contains(plain(numbers), plain(number))
}

// join adds a later row of the same order.
func (p *Parcel) join(later *Parcel) {
	both := p.Tracking + trackingSeparator + later.Tracking
	switch {
	case !strings.EqualFold(p.Carrier, later.Carrier) || p.Location != later.Location:
		p.Refused = fmt.Sprintf("rows %d and %d give this order different carriers or locations: ship its parts from its page", p.Row, later.Row)
		later.Refused = p.Refused
	case hasTracking(p.Tracking, later.Tracking):
		later.Skipped = fmt.Sprintf("it repeats row %d", p.Row)
	case len(both) > order.MaxText:
		later.Refused = fmt.Sprintf("the order's tracking numbers would be longer than %d characters", order.MaxText)
	default:
		p.Tracking, later.Skipped = both, fmt.Sprintf("its tracking number goes with row %d", p.Row)
	}
}

// checkStock refuses a parcel whose location lacks its units, once the earlier ones have taken theirs.
func (s Shipper) checkStock(ctx context.Context, p *Parcel, units []order.Units, taken map[[2]string]int64) error {
	for _, u := range units {
		balance, err := s.Inventory.Balance(ctx, u.SKU)
		if err != nil {
			return err
		}
		left := -taken[[2]string{u.SKU, p.Location}]
		if i := slices.IndexFunc(balance.Locations, func(l stock.LocationStock) bool { return l.Location == p.Location }); i >= 0 {
			left += balance.Locations[i].OnHand
		}
		if left >= u.Quantity {
			continue
		}
		if product, err := s.Catalog.Get(ctx, u.SKU); err != nil || !product.Untracked {
			p.Refused = fmt.Sprintf("it needs %d of %q, and %s has %d left", u.Quantity, u.SKU, p.Location, left)
			return err
		}
	}
	for _, u := range units {
		taken[[2]string{u.SKU, p.Location}] += u.Quantity
		p.Units += u.Quantity
	}
	return nil
}

// Ship ships all that waits of each parcel's order, unless the order has changed since the plan, and notes in each parcel what came of it.
func (s Shipper) Ship(ctx context.Context, parcels []*Parcel, actor string) error {
	for some := range slices.Chunk(parcels, order.MaxMany) {
		failures := make([]error, len(some))
		var all sync.WaitGroup // at once, so that they share a batch
		for i, p := range some {
			if p.Ships() {
				all.Go(func() { failures[i] = s.ship(ctx, p, actor) })
			}
		}
		if all.Wait(); cmp.Or(failures...) != nil {
			return cmp.Or(failures...)
		}
	}
	return nil
}

func (s Shipper) ship(ctx context.Context, p *Parcel, actor string) error {
	applied, err := s.Orders.Apply(ctx, order.Change{
		ID: p.OrderID, Step: order.AddShipment, Version: p.Version, Actor: actor, Key: fmt.Sprintf("tracking-file-%d", p.Version),
		Carrier: p.Carrier, Tracking: p.Tracking, Location: p.Location,
	})
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Code.Status() < 500 {
		if p.Refused = refusal.Detail; refusal.Code == fault.IdempotencyMismatch { // the key is the version's
			p.Refused = "another file has shipped the order meanwhile, with another label: see its page"
		}
		return nil
	}
	if err == nil && applied.Recorded == "" {
		p.Skipped = "it was shipped with this tracking number already"
	}
	return err
}

// CountParcels says how many parcels ship, are skipped and are refused.
func CountParcels(parcels []*Parcel) (ship, skipped, refused int) {
	for _, p := range parcels {
		switch {
		case p.Refused != "":
			refused++
		case p.Skipped != "":
			skipped++
		default:
			ship++
		}
	}
	return ship, skipped, refused
}
