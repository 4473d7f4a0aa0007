package admin

import (
	"net/url"
	"strconv"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/payment"
)

// A paymentsPanel is the part of an order's page that shows its dealings with the payment provider.
type paymentsPanel struct {
	payment.Record
	Currency money.Currency
}

func (a *Admin) paymentsPanel(r *request, o *order.Order) (paymentsPanel, error) {
	record, err := a.Payments.RecordOf(r.ctx(), o)
	return paymentsPanel{record, o.Currency}, err
}

// answerPayment takes the merchant's answer to a problem. Each names the problem as it was shown, so a stale page changes nothing.
func (a *Admin) answerPayment(r *request) (err error) {
	id, form := r.c.Param("id"), r.posted()
	attempt, _ := strconv.ParseInt(form.Get("attempt"), 10, 64) // no row has attempt 0
	done := "Noted."
	switch form.Get("answer") {
	case "retry":
		done, err = "The refund will be tried again.", a.Payments.RetryRefund(r.ctx(), id, form.Get("name"), attempt)
	case "replace":
		err = a.Payments.ReplaceRefund(r.ctx(), id, form.Get("name"), attempt)
	case "dismiss-session":
		err = a.Payments.DismissSession(r.ctx(), id, attempt)
	case "dismiss-dispute":
		err = a.Payments.DismissDispute(r.ctx(), id, form.Get("name"), form.Get("status"))
	default:
		err = fault.Invalid("answer", "is not one that the page offers")
	}
	if err == nil {
		r.redirect(orderPath(url.PathEscape(id)), "%s", done)
	}
	return err
}
