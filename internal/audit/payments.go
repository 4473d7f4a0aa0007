package audit

import "context"

// checkPayments compares what was asked of a payment provider with the orders' histories.
func (a *auditor) checkPayments(ctx context.Context) error {
	miscounted, err := a.AuditMiscountedPayments(ctx)
	if err != nil {
		return err
	}
	for _, p := range miscounted {
		a.find("order %s: payment %s is in its history %d times", p.OrderID, p.PaymentID, p.Entries)
	}
	exceeded, err := a.AuditExceededPayments(ctx)
	if err != nil {
		return err
	}
	for _, p := range exceeded {
		a.find("order %s: payment %s was of %d, but %d of it has been refunded", p.OrderID, p.PaymentID, p.Amount, p.Refunded)
	}
	unasked, err := a.AuditUnaskedRefunds(ctx)
	for _, r := range unasked {
		a.find("order %s: the provider was asked for refund %s, which its history does not call for", r.OrderID, r.Name)
	}
	return err
}
