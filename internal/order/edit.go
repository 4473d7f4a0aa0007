package order

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/stock"
)

// Edits are the fields that an Edit sets. What is nil stays as it is.
type Edits struct {
	// These can be corrected until the last unit ships.
	Email, Phone, ShipName *string
	ShipAddress            *string  // as text, in place of an Address
	Address                *Address // outranks ShipAddress

	Reference *string
	Metadata  *map[string]string

	// These can change while the order is pending.
	Hold    time.Duration // from now; 0 keeps it
	Lines   []Line        // all that it is to have; a SKU that it has keeps its price, unless OwnPrice
	Charges *[]pricing.Charge

	// ByHand is a merchant's edit. As when they place an order, limits and starts do not apply, and one that is made free is paid at once.
	ByHand bool
	// ShopPricesOnly is for a caller who may not set prices, and so may not spend another's price or discount on other units.
	ShopPricesOnly bool
}

func (e *Edits) normalize() (err error) {
	var c Contact
	e.setContact(&c)
	err = cmp.Or(c.normalize(), checkHold(e.Hold))
	if err == nil && e.Reference != nil {
		err = fault.CheckLine("reference", *e.Reference, MaxText)
	}
	if err == nil && e.Metadata != nil {
		err = checkMetadata(*e.Metadata)
	}
	if err == nil && e.Charges != nil {
		err = pricing.CheckCharges(*e.Charges)
	}
	if err == nil && e.Lines != nil {
		if err = checkLines(e.Lines); err == nil {
			e.Lines, err = mergeLines(e.Lines)
		}
	}
	if e.Phone != nil {
		e.Phone = &c.Phone
	}
	if e.Address != nil && *e.Address != (Address{}) {
		e.Address, e.ShipAddress = &c.Address, &c.ShipAddress
	}
	return err
}

func (e *Edits) setContact(c *Contact) {
	if e.ShipAddress != nil && *e.ShipAddress != c.ShipAddress {
		c.Address = Address{} // the parts would no longer be the text's
	}
	set(&c.Email, e.Email)
	set(&c.Phone, e.Phone)
	set(&c.ShipName, e.ShipName)
	set(&c.ShipAddress, e.ShipAddress)
	set(&c.Address, e.Address)
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// edit decides on a copy of the order, so that a refusal changes nothing.
func (b *statusBatch) edit(o *Order, c *Change) error {
	edits, after := c.Edit, *o
	edits.setContact(&after.Contact)
	set(&after.Reference, edits.Reference)
	set(&after.Metadata, edits.Metadata)
	switch {
	case o.Status != Pending && (edits.Hold != 0 || edits.Lines != nil || edits.Charges != nil):
		return fault.New(fault.InvalidTransition, "the lines, charges and hold of an order that is %s cannot change; only those of a pending one can", o.Status)
	case edits.Lines != nil && edits.ShopPricesOnly && o.pricedByCaller():
		return fault.New(fault.Forbidden, "this order has prices or charges of its own, so changing its lines needs an admin token")
	case after.Contact != o.Contact && !o.AllowsContactEdit():
		return fault.New(fault.InvalidTransition, "the contact details of an order that is %s cannot change, since no unit waits to be shipped", o.Status)
	case edits.Hold != 0:
		after.ExpiresAt = b.now.Add(edits.Hold)
	}
	if err := b.reprice(o, &after, edits); err != nil {
		return err
	}
	e := c.event(EventEdited)
	if e.Edited = editedFields(o, &after); e.Edited == nil {
		return nil
	}
	more, fewer := lineDifference(o.Lines, after.Lines), lineDifference(after.Lines, o.Lines)
	if err := b.checkMore(o, more, fewer, edits.ByHand); err != nil {
		return err
	}
	previous, err := previousContent(o, &after)
	if err != nil {
		return err
	}
	b.takeDifference(&after, more, fewer, c.Actor)
	madeFree := o.Total > 0 && after.Total == 0
	*o, e.previous = after, previous
	if err := b.record(o, e); err != nil || !madeFree || !edits.ByHand {
		return err
	}
	return b.record(o, Event{Kind: EventKind(Paid), Actor: c.Actor})
}

// reprice gives after its lines and its total. Once an order is not pending, its price stands wherever it goes.
func (b *statusBatch) reprice(o, after *Order, edits *Edits) (err error) {
	moved := o.Rates != nil && after.Address.Country != o.Address.Country
	if moved {
		if after.Rates, err = b.rates(after.Address.Country); err != nil || o.Status != Pending {
			after.Rates = o.Rates
			return err
		}
	}
	if !moved && edits.Lines == nil && edits.Charges == nil {
		return nil
	}
	after.Lines = slices.Clone(o.Lines)
	if edits.Lines != nil {
		had := linesBySKU(o.Lines)
		after.OwnPrices = o.OwnPrices || hasOwnPrice(edits.Lines)
		after.Lines = list.Map(edits.Lines, func(asked Line) Line {
			kept := had[asked.SKU]
			if kept == nil {
				terms, _ := b.ledger.Terms(asked.SKU)
				return soldAt(asked, terms)
			}
			line := *kept
			if line.Quantity = asked.Quantity; asked.OwnPrice {
				line.Price = asked.Price
			}
			return line
		})
	}
	charges := slices.DeleteFunc(slices.Clone(o.Charges), func(c pricing.Charge) bool { return c.FromRates })
	set(&charges, edits.Charges)
	return after.price(charges)
}

// lineDifference lists the units that to has beyond from.
func lineDifference(from, to []Line) (more []Line) {
	had := linesBySKU(from)
	for _, line := range to {
		if earlier := had[line.SKU]; earlier != nil {
			line.Quantity -= earlier.Quantity
		}
		if line.Quantity > 0 {
			more = append(more, line)
		}
	}
	return more
}

// checkMore applies the rules of a sale to the added units. Those that go make room under a limit.
func (b *statusBatch) checkMore(o *Order, more, fewer []Line, byHand bool) error {
	had, going := b.tallies.unitsOf(o.Customer), map[scope]int64{}
	for _, line := range fewer {
		terms, _ := b.ledger.Terms(line.SKU)
		going[scopeOf(terms.Group, line.SKU)] += line.Quantity
	}
	buyer := Buyer{has: func(s scope) int64 { return had(s) - going[s] }}
	if refusal := checkSale(b.ledger, more, buyer, obstaclesFor(byHand)&^TotalTooLarge); refusal != nil {
		return refusal
	}
	return nil
}

func (b *statusBatch) takeDifference(o *Order, more, fewer []Line, actor string) {
	lines := linesBySKU(o.Lines)
	for _, line := range more {
		if terms, _ := b.ledger.Terms(line.SKU); terms.IsPreorder(line.Quantity) {
			lines[line.SKU].Preorder, lines[line.SKU].ExpectedOn = true, terms.ExpectedOn
		}
	}
	units := func(l Line) Units { return Units{l.SKU, l.Quantity} }
	b.move(o, list.Map(fewer, units), stock.Movement{Kind: stock.Release, Reason: string(EventEdited), Actor: actor})
	b.move(o, list.Map(more, units), stock.Movement{Kind: stock.Sale, Reason: string(EventEdited), Actor: actor})
}

func editedFields(before, after *Order) (fields []string) {
	note := func(field string, changed bool) {
		if changed {
			fields = append(fields, field)
		}
	}
	note("lines", !slices.EqualFunc(before.Lines, after.Lines, func(a, b Line) bool { return a.SKU == b.SKU && a.Quantity == b.Quantity && a.Price == b.Price }))
	note("charges", !slices.Equal(before.Charges, after.Charges))
	note("expires_at", !before.ExpiresAt.Equal(after.ExpiresAt))
	note("email", before.Email != after.Email)
	note("phone", before.Phone != after.Phone)
	note("ship_to", before.ShipName != after.ShipName || before.ShipAddress != after.ShipAddress || before.Address != after.Address)
	note("reference", before.Reference != after.Reference)
	note("metadata", !maps.Equal(before.Metadata, after.Metadata))
	return fields
}

func previousContent(before, after *Order) (string, error) {
	then := *before
	if &before.Lines[0] == &after.Lines[0] { // the edit did not price them again
		then.Lines = nil
	}
	return then.asPrevious()
}
