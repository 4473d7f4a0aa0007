package storefront

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/payment"
)

const (
	// refreshSeconds pass between the loads of a waiting page, but only one after the first.
	refreshSeconds = 3
	// returnLoads of the return page take half a minute. The order's page then takes over.
	returnLoads = 10
)

// paying is what an order's page says of its money.
type paying struct {
	payment.Progress
	Provider      string
	Pretend       bool // the provider is the demo's
	Free          bool // as after an edit; such an order waits for the merchant
	LateRefunded  bool
	ExtraRefunded string // an amount
}

func (s *Storefront) payingOf(r *request, f frame, o *order.Order) (p paying, err error) {
	p.Provider = s.Payments.Methods().Provider
	p.Pretend = p.Provider == payment.Demo{}.Name()
	p.Free = o.Total == 0
	p.LateRefunded = o.Status == order.Refunded && slices.ContainsFunc(o.Events, func(e order.Event) bool { return e.Kind == order.EventNeedsRefund })
	var extra int64
	for _, refund := range o.Refunds {
		if refund.Extra {
			extra += refund.Amount
		}
	}
	if extra > 0 {
		p.ExtraRefunded = f.money(extra)
	}
	p.Progress, err = s.Payments.Progress(r.ctx, o)
	return p, err
}

// Digest changes whenever the page would say something else.
func (p paying) Digest() string {
	return fmt.Sprintln(p.State, p.RefundFailed, p.LateRefunded, p.ExtraRefunded)
}

// A waitingPage moves on by a Refresh header, which needs no script. A redirect to the
// provider would not do: the pages' policy lets a form lead nowhere but to the shop.
type waitingPage struct {
	frame
	Heading, Hint string // messages
	Order, Onward string
}

func (s *Storefront) pay(r *request) error {
	o, err := s.ownOrder(r)
	if err == nil {
		err = s.Payments.Start(r.ctx, &o)
	}
	if err != nil {
		return err
	}
	progress, err := s.Payments.Progress(r.ctx, &o)
	if err != nil {
		return err
	}
	next := "/orders/" + o.ID
	if progress.State == payment.SessionNew || progress.URL != "" {
		next += "/paying"
	}
	page.Redirect(r.Context, next)
	return nil
}

// showPaying keeps a buyer until their page at the provider is open, and then sends them there.
func (s *Storefront) showPaying(r *request) error {
	o, err := s.ownOrder(r)
	if err != nil {
		return err
	}
	progress, err := s.Payments.Progress(r.ctx, &o)
	if err != nil {
		return err
	}
	data := waitingPage{frame: s.frame(r), Heading: "payment.opening", Order: "/orders/" + o.ID, Onward: progress.URL}
	switch {
	case progress.URL != "":
		r.Header("Refresh", "0; url="+progress.URL)
	case progress.State == payment.SessionNew:
		data.Hint = "payment.opening_hint"
		r.loadAgain(1) // a new address each time would leave a trail of pages that Back cannot pass
	default:
		page.Redirect(r.Context, data.Order)
		return nil
	}
	r.render("waiting", data)
	return nil
}

// showReturn is where the provider sends a buyer who is done. It proves nothing, so it only has the provider asked.
func (s *Storefront) showReturn(r *request) error {
	o, err := s.ownOrder(r)
	if err != nil && fault.CodeOf(err) == fault.NotFound { // a bank's app may send its buyer to another browser
		return lang.Refusal(fault.NotFound, "payment.elsewhere")
	} else if err != nil {
		return err
	}
	progress, err := s.Payments.Progress(r.ctx, &o)
	if err != nil {
		return err
	}
	if !progress.Unconfirmed || r.loads() >= returnLoads {
		page.Redirect(r.Context, "/orders/"+o.ID)
		return nil
	}
	if err := s.Payments.Returned(r.ctx, o.ID); err != nil {
		return err
	}
	r.loadAgain(r.loads() + 1)
	r.render("waiting", waitingPage{frame: s.frame(r), Heading: "payment.confirming", Hint: "payment.confirming_hint", Order: "/orders/" + o.ID})
	return nil
}

// loads is how often a waiting page has been loaded before.
func (r *request) loads() int {
	n, _ := strconv.ParseUint(r.Query("loads"), 10, 16)
	return int(n)
}

func (r *request) loadAgain(loads int) {
	pause := refreshSeconds
	if r.loads() == 0 {
		pause = 1
	}
	r.Header("Refresh", fmt.Sprintf("%d; url=%s?loads=%d", pause, r.Request.URL.EscapedPath(), loads))
}
