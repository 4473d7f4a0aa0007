// Package erasure removes a buyer's name, address, email and phone from every table.
package erasure

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/store"
)

// An Eraser erases buyers.
type Eraser struct {
	DB     *store.DB
	Orders *order.Service
}

// A Buyer is named by one of their orders, or as a customer.
type Buyer struct{ Order, Customer string }

// A Plan is what the erasure of a buyer covers.
type Plan struct {
	Customers  []string // a phone under each spelling, and the guests that its owner was before signing in
	Orders     []string // their ids, oldest first
	Unfinished []string // the ids of those that stand in the way

	named   string // the order that named the buyer, if one did
	phones  []string
	refusal error
}

// Plan finds a buyer's orders, and changes nothing. For a buyer who was erased, it finds none.
func (e Eraser) Plan(ctx context.Context, buyer Buyer) (*Plan, error) {
	customers, err := e.customers(ctx, buyer)
	if err != nil {
		return nil, err
	}
	p, phones := &Plan{Customers: customers, named: buyer.Order}, map[string]bool{}
	note := func(number string) {
		for _, spelling := range phone.Spellings(number) {
			phones[spelling] = true
		}
	}
	for _, customer := range customers {
		if order.IsPhone(customer) {
			note(customer)
		}
		err := e.Orders.EachOf(ctx, customer, func(o *order.Order, numbers []string) {
			if o.Erased {
				return
			}
			p.Orders = append(p.Orders, o.ID)
			if refusal := o.CheckErasable(); refusal != nil {
				p.Unfinished, p.refusal = append(p.Unfinished, o.ID), refusal
			}
			for _, number := range numbers {
				note(number)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(p.Orders)
	slices.Sort(p.Unfinished)
	p.phones = slices.Sorted(maps.Keys(phones))
	return p, nil
}

func (e Eraser) customers(ctx context.Context, buyer Buyer) ([]string, error) {
	customer := buyer.Customer
	if (buyer.Order == "") == (customer == "") {
		return nil, fault.Invalid("order", "or customer is required, and not both")
	}
	if buyer.Order != "" {
		o, err := e.Orders.Get(ctx, buyer.Order)
		if err != nil {
			return nil, err
		}
		customer = o.Customer
	}
	if err := fault.CheckID("customer", customer, order.MaxText); err != nil {
		return nil, err
	}
	signedInAs, err := e.DB.FormerGuestGetPhone(ctx, customer)
	if err != nil {
		return nil, err
	}
	if len(signedInAs) > 0 {
		customer = signedInAs[0]
	}
	customers := phone.Spellings(customer)
	for _, spelling := range phone.Spellings(customer) {
		guests, err := e.DB.FormerGuestListByPhone(ctx, spelling)
		if err != nil {
			return nil, err
		}
		customers = append(customers, guests...)
	}
	return customers, nil
}

// Erase carries out a plan, or refuses it whole if an order is unfinished. If it is interrupted, a new plan for the same buyer has the rest.
func (e Eraser) Erase(ctx context.Context, p *Plan, actor string) error {
	if p.refusal != nil {
		return p.refusal
	}
	// Messages go first, since only the orders lead to them, and again last, for those that were made meanwhile.
	if err := e.forgetMessages(ctx, p); err != nil {
		return err
	}
	// The order that names the buyer must lead to all that is left, so it goes after everything else.
	others := slices.DeleteFunc(slices.Clone(p.Orders), func(id string) bool { return id == p.named })
	if err := e.eraseOrders(ctx, others, actor); err != nil {
		return err
	}
	if err := e.forgetCustomers(ctx, p.Customers); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // a repeat could no longer find the buyer
	if len(others) < len(p.Orders) {
		if err := e.eraseOrders(ctx, []string{p.named}, actor); err != nil {
			return err
		}
	}
	return cmp.Or(e.forgetCustomers(ctx, p.Customers), e.forgetMessages(ctx, p))
}

func (e Eraser) eraseOrders(ctx context.Context, ids []string, actor string) error {
	for some := range slices.Chunk(ids, order.MaxMany) {
		outcomes, err := e.Orders.ApplyMany(ctx, some, nil, order.Change{Step: order.Erase, Actor: actor})
		for _, outcome := range outcomes {
			err = cmp.Or(err, outcome.Err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e Eraser) forgetCustomers(ctx context.Context, customers []string) error {
	if err := e.Orders.ForgetCustomers(ctx, customers); err != nil {
		return err
	}
	return e.DB.FormerGuestDelete(ctx, customers)
}
