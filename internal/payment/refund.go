package payment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/store"
)

// LateReason is the reason of the refund that the shop makes by itself, of a payment for an order that could no longer be filled.
const LateReason = "The payment came after the order had ended"

// giveUpUnwanted records in the order that the provider's late, second and wrong payments go back.
// From there they are carried out like any other refund.
func (s *Service) giveUpUnwanted(ctx context.Context, o *order.Order, payments []dbgen.PaymentSession) error {
	ours := func(p order.Payment) bool {
		return slices.ContainsFunc(payments, func(paid dbgen.PaymentSession) bool { return paid.PaymentID == p.Reference })
	}
	if o.NeedsRefund && slices.ContainsFunc(o.Payments, func(p order.Payment) bool { return !p.Extra && ours(p) }) {
		if err := s.apply(ctx, o, order.Change{Step: order.Refund, Reason: LateReason, Version: o.Version}); err != nil {
			return err
		}
	}
	var settled int64
	for _, r := range o.Refunds {
		if r.Extra {
			settled = r.Version
		}
	}
	if !o.Allows(order.Settle) {
		return nil
	}
	if !slices.ContainsFunc(o.Payments, func(p order.Payment) bool { return p.Extra && p.Version > settled && !ours(p) }) {
		return s.apply(ctx, o, order.Change{Step: order.Settle, Version: o.Version})
	}
	// Settling covers all extra payments, so it is left to the merchant if one came another way.
	for _, paid := range payments {
		if paid.Problem == "" && !paysFor(o, paid.PaymentID) && versionOf(o, paid.PaymentID) > settled {
			if err := s.flagPayment(ctx, paid, "the shop returns this extra payment by itself; return only those that came another way, then settle"); err != nil {
				return err
			}
		}
	}
	return nil
}

// flagPayment asks the merchant to look at a payment that stands.
func (s *Service) flagPayment(ctx context.Context, paid dbgen.PaymentSession, problem string) error {
	if paid.Flagged && paid.Problem == problem {
		return nil
	}
	paid.Flagged, paid.Problem = true, problem
	return s.moveSession(ctx, &paid, SessionPaid)
}

// paysFor reports whether a payment is the order's own, and not an extra one.
func paysFor(o *order.Order, paymentID string) bool {
	return slices.ContainsFunc(o.Payments, func(p order.Payment) bool { return !p.Extra && p.Reference == paymentID })
}

// owed lists the refunds that an order's history asks of one payment. Each is named by the version that asks.
func owed(o *order.Order, paid dbgen.PaymentSession) (rows []dbgen.PaymentRefundInsertParams) {
	add := func(version, amount int64) {
		rows = append(rows, dbgen.PaymentRefundInsertParams{
			OrderID: o.ID, Name: strconv.FormatInt(version, 10), State: string(RefundDue), Amount: amount, PaymentID: paid.PaymentID,
		})
	}
	since := versionOf(o, paid.PaymentID)
	for _, p := range o.Payments {
		if p.Extra && p.Reference == paid.PaymentID {
			add(p.Version, p.Amount)
		}
	}
	for _, r := range o.Refunds {
		// One with a reference has been made already.
		if paysFor(o, paid.PaymentID) && !r.Extra && r.Reference == "" && r.Amount > 0 && r.Version > since {
			add(r.Version, r.Amount)
		}
	}
	return rows
}

// planRefunds gives the rows of a payment's refunds, after adding those that the order newly asks for.
func (s *Service) planRefunds(ctx context.Context, o *order.Order, paid dbgen.PaymentSession) ([]dbgen.PaymentRefund, error) {
	rows, err := s.db.PaymentRefundList(ctx, o.ID)
	if err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(owed(o, paid), func(want dbgen.PaymentRefundInsertParams) bool {
		return slices.ContainsFunc(rows, func(row dbgen.PaymentRefund) bool { return row.Name == want.Name })
	})
	for _, row := range missing {
		if err := s.db.PaymentRefundInsert(ctx, row); err != nil {
			return nil, err
		}
	}
	if len(missing) > 0 {
		rows, err = s.db.PaymentRefundList(ctx, o.ID)
	}
	return slices.DeleteFunc(rows, func(row dbgen.PaymentRefund) bool { return row.PaymentID != paid.PaymentID }), err
}

func unfinished(row dbgen.PaymentRefund) bool {
	return RefundState(row.State) == RefundDue || RefundState(row.State) == RefundPending
}

// syncPayment carries out a payment's refunds, and records what was done to it at the provider.
func (s *Service) syncPayment(ctx context.Context, o *order.Order, paid dbgen.PaymentSession) (pending bool, err error) {
	rows, err := s.planRefunds(ctx, o, paid)
	if err != nil {
		return false, err
	}
	err = s.handleNotices(ctx, paid.PaymentID, func(noticed bool) error {
		if !noticed && !slices.ContainsFunc(rows, unfinished) {
			return nil
		}
		if err := s.syncRefunds(ctx, o, paid, rows); err != nil || !noticed {
			return err
		}
		return s.syncDisputes(ctx, paid)
	})
	return slices.ContainsFunc(rows, unfinished), err
}

// syncRefunds always reads before it asks. So a refund is made once even if its answer was
// lost, and the provider has since forgotten the key.
func (s *Service) syncRefunds(ctx context.Context, o *order.Order, paid dbgen.PaymentSession, rows []dbgen.PaymentRefund) error {
	made, err := s.provider.Refunds(ctx, paid.PaymentID)
	if isRefusal(err) {
		return s.failDue(ctx, o, rows, err)
	} else if err != nil {
		return err
	}
	left := paid.Amount
	for _, refund := range made {
		if refund.State != RefundFailed {
			left -= refund.Amount
		}
		if err := s.takeRefund(ctx, o, paid, rows, refund); err != nil {
			return err
		}
	}
	for i := range rows {
		row := &rows[i]
		if RefundState(row.State) != RefundDue {
			continue
		}
		// Refunds that were made at the provider meanwhile may have returned some of it, or all.
		refund := Refund{Key: keyOf(*row), PaymentID: row.PaymentID, Amount: min(row.Amount, left), Currency: o.Currency}
		if refund.Amount <= 0 {
			refund = Refund{State: RefundReplaced, Amount: row.Amount}
		} else if refund, err = s.provider.Refund(ctx, refund); isRefusal(err) {
			refund = Refund{State: RefundFailed, Amount: row.Amount, Problem: problemOf(err)}
		} else if err != nil {
			return err
		} else if refund.State != RefundFailed {
			left -= refund.Amount
		}
		if err := s.moveRefund(ctx, o, row, refund); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) failDue(ctx context.Context, o *order.Order, rows []dbgen.PaymentRefund, cause error) error {
	for i, row := range rows {
		if RefundState(row.State) == RefundDue {
			if err := s.moveRefund(ctx, o, &rows[i], Refund{State: RefundFailed, Amount: row.Amount, Problem: problemOf(cause)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func keyPrefix(row dbgen.PaymentRefund) string {
	return fmt.Sprintf("refund-%s-%s-", row.OrderID, row.Name)
}

func keyOf(row dbgen.PaymentRefund) string {
	return keyPrefix(row) + strconv.FormatInt(row.Attempt, 10)
}

// takeRefund stores what the provider says of one refund.
func (s *Service) takeRefund(ctx context.Context, o *order.Order, paid dbgen.PaymentSession, rows []dbgen.PaymentRefund, refund Refund) error {
	i := slices.IndexFunc(rows, func(row dbgen.PaymentRefund) bool {
		return row.Name == refund.ID || strings.HasPrefix(refund.Key, keyPrefix(row))
	})
	switch {
	case i < 0 && refund.State != RefundFailed:
		return s.recordOutsideRefund(ctx, o, paid, rows, refund)
	case i < 0:
		return nil
	case refund.State == RefundFailed && (RefundState(rows[i].State) == RefundReplaced || refund.ID != rows[i].ProviderID && refund.Key != keyOf(rows[i])):
		return nil // the merchant has dealt with this failure
	default:
		return s.moveRefund(ctx, o, &rows[i], refund)
	}
}

// recordOutsideRefund enters a refund that was made at the provider. One of the amount of a
// refund that failed makes up for that. One of all the money also cancels what waits to be shipped.
func (s *Service) recordOutsideRefund(ctx context.Context, o *order.Order, paid dbgen.PaymentSession, rows []dbgen.PaymentRefund, refund Refund) error {
	failed := slices.IndexFunc(rows, func(row dbgen.PaymentRefund) bool {
		return RefundState(row.State) == RefundFailed && row.Amount == refund.Amount
	})
	if amount := min(refund.Amount, o.Refundable()); failed < 0 && amount > 0 && paysFor(o, refund.PaymentID) && !hasReference(o, refund.ID) {
		if o.Allows(order.Settle) { // the merchant may have meant to return the extra payment
			if err := s.flagPayment(ctx, paid, "a refund at the provider has refunded the order itself, not its extra payment; return that the way it came before you settle"); err != nil {
				return err
			}
		}
		change := order.Change{Step: order.AddRefund, Key: refund.ID, Reference: refund.ID, Amount: &amount, Version: o.Version}
		if amount == o.Refundable() {
			change.Units = o.Waiting()
		}
		if err := s.apply(ctx, o, change); err != nil {
			return err
		}
	}
	err := s.db.Transact(ctx, func(tx *store.Tx) error {
		if failed >= 0 {
			if err := tx.PaymentRefundReplace(ctx, dbgen.PaymentRefundReplaceParams{OrderID: o.ID, Name: rows[failed].Name, Attempt: rows[failed].Attempt}); err != nil {
				return err
			}
		}
		return tx.PaymentRefundInsert(ctx, dbgen.PaymentRefundInsertParams{
			OrderID: o.ID, Name: refund.ID, State: string(refund.State), Amount: refund.Amount, PaymentID: refund.PaymentID, ProviderID: refund.ID,
		})
	})
	if err == nil && failed >= 0 {
		rows[failed].State = string(RefundReplaced)
	}
	return err
}

// moveRefund saves a row as the provider has it. It fails with errMoved if the row has changed since it was read.
func (s *Service) moveRefund(ctx context.Context, o *order.Order, row *dbgen.PaymentRefund, refund Refund) error {
	if RefundState(row.State) == refund.State {
		return nil
	}
	// The order comes first, so a crash between the two repeats both. It records only a refund's first failure, whatever a later one's amount.
	if refund.State == RefundFailed {
		err := s.apply(ctx, o, order.Change{Step: order.FailRefund, Key: keyPrefix(*row) + "failed", Amount: &refund.Amount})
		if err != nil && fault.CodeOf(err) != fault.IdempotencyMismatch {
			return err
		}
	}
	changed, err := s.db.PaymentRefundUpdate(ctx, dbgen.PaymentRefundUpdateParams{
		OrderID: row.OrderID, Name: row.Name, Attempt: row.Attempt, FromState: row.State,
		State: string(refund.State), Amount: refund.Amount, ProviderID: refund.ID, Problem: refund.Problem,
	})
	if changed == 0 {
		return cmp.Or(err, errMoved)
	}
	row.State, row.Amount, row.ProviderID = string(refund.State), refund.Amount, refund.ID
	return nil
}

func (s *Service) syncDisputes(ctx context.Context, paid dbgen.PaymentSession) error {
	disputes, err := s.provider.Disputes(ctx, paid.PaymentID)
	for _, d := range disputes {
		err = cmp.Or(err, s.db.PaymentDisputeSave(ctx, dbgen.PaymentDisputeSaveParams{
			OrderID: paid.OrderID, ProviderID: d.ID, Amount: d.Amount, Reason: d.Reason, Status: d.Status,
		}))
	}
	return err
}
