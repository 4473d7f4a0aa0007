package fakestripe

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// A Refund is money that went back, or is on its way, or failed to.
type Refund struct {
	ID            string            `json:"id"`
	PaymentID     string            `json:"payment_intent"`
	Amount        int64             `json:"amount"`
	Currency      string            `json:"currency"`
	Status        string            `json:"status"`
	FailureReason string            `json:"failure_reason,omitzero"`
	Metadata      map[string]string `json:"metadata"`
}

type dispute struct {
	ID        string `json:"id"`
	PaymentID string `json:"payment_intent"`
	Amount    int64  `json:"amount"`
	Currency  string `json:"currency"`
	Reason    string `json:"reason"`
	Status    string `json:"status"`
}

// keyField is where the shop names a refund.
const keyField = "shop_refund"

func (s *Server) paidSession(paymentID string) *Session {
	if i := slices.IndexFunc(s.sessions, func(one *Session) bool { return one.PaymentStatus == "paid" && *one.PaymentID == paymentID }); i >= 0 {
		return s.sessions[i]
	}
	return nil
}

func (s *Server) createRefund(r *http.Request) answer {
	return s.refund(r.Form.Get("payment_intent"), number(r.Form, "amount"), map[string]string{keyField: r.Form.Get("metadata[" + keyField + "]")})
}

func (s *Server) refund(paymentID string, amount int64, metadata map[string]string) answer {
	session := s.paidSession(paymentID)
	if session == nil {
		return problem(http.StatusBadRequest, "No such payment_intent.")
	}
	left := session.Amount - s.refunded(paymentID)
	switch {
	case left == 0 || amount > left:
		return problem(http.StatusBadRequest, "The amount is greater than what is left of the charge.")
	case slices.ContainsFunc(s.disputes, func(d *dispute) bool { return d.PaymentID == paymentID && d.Status != "won" }):
		return problem(http.StatusBadRequest, "The charge has been charged back.")
	}
	refund := &Refund{ID: s.newID("re"), PaymentID: paymentID, Amount: cmp.Or(amount, left), Currency: session.Currency, Status: s.refundStatus, Metadata: metadata}
	s.refunds = append(s.refunds, refund)
	s.emit("refund.created", encode(refund))
	return ok(refund)
}

func (s *Server) refunded(paymentID string) (sum int64) {
	for _, refund := range s.refunds {
		if refund.PaymentID == paymentID && refund.Status != "failed" {
			sum += refund.Amount
		}
	}
	return sum
}

func (s *Server) listRefunds(r *http.Request) answer {
	return listed(r.Form, s.refunds, func(one *Refund) string { return one.ID }, func(one *Refund) bool { return one.PaymentID == r.Form.Get("payment_intent") })
}

func (s *Server) listDisputes(r *http.Request) answer {
	return listed(r.Form, s.disputes, func(one *dispute) string { return one.ID }, func(one *dispute) bool { return one.PaymentID == r.Form.Get("payment_intent") })
}

// Refunded is how much of a payment has gone back, or is on its way.
func (s *Server) Refunded(paymentID string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refunded(paymentID)
}

// Refunds lists a payment's refunds, oldest first.
func (s *Server) Refunds(paymentID string) (refunds []Refund) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, refund := range s.refunds {
		if refund.PaymentID == paymentID {
			refunds = append(refunds, *refund)
		}
	}
	return refunds
}

// RefundInDashboard is the merchant refunding at Stripe.
func (s *Server) RefundInDashboard(paymentID string, amount int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if result := s.refund(paymentID, amount, nil); result.status != http.StatusOK {
		s.t.Errorf("refund in the dashboard: %s", result.body)
	}
}

// DelayRefunds leaves new refunds pending, until ResolveRefund.
func (s *Server) DelayRefunds() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refundStatus = "pending"
}

// ResolveRefund has a refund succeed or fail. One that has succeeded can still fail.
func (s *Server) ResolveRefund(id string, succeeded bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if refund := s.refunds[slices.IndexFunc(s.refunds, func(one *Refund) bool { return one.ID == id })]; succeeded {
		refund.Status = "succeeded"
		s.emit("refund.updated", encode(refund))
	} else {
		refund.Status, refund.FailureReason = "failed", "expired_or_canceled_card"
		s.emit("refund.failed", encode(refund))
	}
}

// Dispute gives a payment's dispute a status, such as needs_response, won or lost. The first call opens it.
func (s *Server) Dispute(paymentID, status string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.disputes, func(d *dispute) bool { return d.PaymentID == paymentID }); i >= 0 {
		s.disputes[i].Status = status
		s.emit("charge.dispute.updated", encode(s.disputes[i]))
		return
	}
	session := s.paidSession(paymentID)
	opened := &dispute{s.newID("du"), paymentID, session.Amount, session.Currency, "product_not_received", status}
	s.disputes = append(s.disputes, opened)
	s.emit("charge.dispute.created", encode(opened))
}

// checkRefundedOnce goes by the shop's keys, which differ only in their last part when a failed refund is tried again.
func (s *Server) checkRefundedOnce() {
	made := map[string]bool{}
	for _, refund := range s.refunds {
		if key := refund.Metadata[keyField]; key != "" && refund.Status != "failed" {
			name := strings.TrimRight(key, "0123456789")
			if made[name] {
				s.t.Errorf("%s was made twice", key)
			}
			made[name] = true
		}
	}
}
