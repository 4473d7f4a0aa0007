package admin

import (
	"net/url"
	"strings"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/merge"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/phone"
)

// contactAttempts bounds how often a correction is merged again because the order changed under it.
const contactAttempts = 5

// A contact is what the form for a buyer's details can change.
type contact struct {
	Name, Email, Phone string
	Address            postalAddress
}

// A postalAddress merges as one field, since halves of two addresses are nobody's.
type postalAddress struct {
	Text  string
	Parts order.Address // zero if the order has only the text
}

func contactOf(c order.Contact) contact {
	return contact{c.ShipName, c.Email, c.Phone, postalAddress{c.ShipAddress, c.Address}}
}

func (c contact) values() url.Values {
	parts := c.Address.Parts
	values := url.Values{"ship_to.name": {c.Name}, "email": {c.Email}, "phone": {c.Phone}, "ship_to.address": {c.Address.Text}}
	if parts != (order.Address{}) {
		for name, part := range addressInputs(&parts) {
			values.Set(name, *part)
		}
	}
	return values
}

func addressInputs(a *order.Address) map[string]*string {
	return map[string]*string{
		"ship_to.line1": &a.Line1, "ship_to.line2": &a.Line2, "ship_to.city": &a.City,
		"ship_to.region": &a.Region, "ship_to.postcode": &a.Postcode, "ship_to.country": &a.Country,
	}
}

var contactEditor = editor[contact]{
	merge.Fields[contact]{
		merge.NewField("ship_to.name", "Name", func(c *contact) *string { return &c.Name }),
		merge.NewField("ship_to.address", "Address", func(c *contact) *postalAddress { return &c.Address }),
		merge.NewField("email", "Email", func(c *contact) *string { return &c.Email }),
		merge.NewField("phone", "Phone", func(c *contact) *string { return &c.Phone }),
	},
	func(_ *request, c contact) url.Values { return c.values() },
}

// contact reads the details as they would be stored, so that a form that is sent twice agrees with itself.
func (d *decoder) contact(shown contact) contact {
	c := contact{Name: d.edited("ship_to.name", shown.Name), Email: d.edited("email", shown.Email), Phone: d.edited("phone", shown.Phone), Address: shown.Address}
	if c.Phone != "" && c.Phone != shown.Phone {
		var err error
		c.Phone, err = phone.Normalize(c.Phone)
		d.fail(err)
	}
	if !d.Has("ship_to.line1") {
		c.Address.Text = d.edited("ship_to.address", shown.Address.Text)
		return c
	}
	for name, part := range addressInputs(&c.Address.Parts) {
		*part = d.edited(name, *part)
	}
	c.Address.Parts.Country = strings.ToUpper(c.Address.Parts.Country)
	c.Address.Text = c.Address.Parts.String()
	return c
}

type contactPage struct {
	*orderView
	Form form
}

func (a *Admin) showContact(r *request, v *orderView) error {
	shown := contactOf(v.Contact)
	f := form{Values: shown.values()}
	f.Set(shownInput, snapshot(shown))
	r.render("contact", contactPage{v, f})
	return nil
}

func (a *Admin) saveContact(r *request, v *orderView) error {
	shown, err := contactEditor.shown(r)
	if err != nil {
		return err
	}
	d := decoder{Values: r.posted()}
	sent := d.contact(shown)
	if err = d.err; err == nil {
		err = a.correctContact(r, v.ID, shown, sent)
	}
	if err == nil {
		r.redirect(orderPath(v.ID), "The buyer's details are saved.")
	} else if !r.ask(err, orderPath(v.ID)) {
		r.render("contact", contactPage{v, r.refused(err)})
	}
	return nil
}

// correctContact merges the form into the order as it is. The order's version stands in for a lock.
func (a *Admin) correctContact(r *request, id string, shown, sent contact) error {
	for attempt := 1; ; attempt++ {
		o, err := a.Orders.Get(r.ctx(), id)
		if err != nil {
			return err
		}
		c := contactOf(o.Contact)
		if changed, err := contactEditor.apply(r, shown, sent, &c); err != nil || changed == nil {
			return err
		}
		_, err = a.Orders.Apply(r.ctx(), order.Change{ID: id, Step: order.Edit, Actor: r.Merchant.Name, Version: o.Version, Edit: &order.Edits{
			ByHand:   true,
			ShipName: &c.Name, Email: &c.Email, Phone: &c.Phone, ShipAddress: &c.Address.Text, Address: &c.Address.Parts,
		}})
		if fault.CodeOf(err) != fault.Stale || attempt == contactAttempts {
			return err
		}
	}
}
