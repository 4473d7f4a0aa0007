package payment

import (
	"context"
	"fmt"
	"time"
)

// Demo is the provider of the demo shop. Its pages are paid as they open, and no money moves.
type Demo struct{}

// Name is "demo".
func (Demo) Name() string { return "demo" }

// Check always passes.
func (Demo) Check(context.Context) error { return nil }

// demoSession is a session's id, which holds all that there is to know of it.
const demoSession = "demo %s %d %s"

// Open gives a session that has no page.
func (Demo) Open(_ context.Context, c Checkout) (Session, error) {
	return Session{ID: fmt.Sprintf(demoSession, c.Key, c.Amount, c.Currency), State: SessionOpen}, nil
}

// Session finds every session paid.
func (Demo) Session(_ context.Context, id string) (Session, error) {
	var key string
	session := Session{ID: id, State: SessionPaid}
	if _, err := fmt.Sscanf(id, demoSession, &key, &session.Amount, &session.Currency); err != nil {
		return Session{}, &Refusal{"the demo did not open this page"}
	}
	session.PaymentID = "demo-" + key
	return session, nil
}

// Expire always comes too late.
func (d Demo) Expire(ctx context.Context, id string) (Session, error) { return d.Session(ctx, id) }

// Refund succeeds at once.
func (Demo) Refund(_ context.Context, r Refund) (Refund, error) {
	r.ID, r.State = "demo-refund-"+r.Key, RefundSucceeded
	return r, nil
}

// Refunds lists none: the demo keeps no records of its own.
func (Demo) Refunds(context.Context, string) ([]Refund, error) { return nil, nil }

// Disputes lists none.
func (Demo) Disputes(context.Context, string) ([]Dispute, error) { return nil, nil }

// Notices visits none.
func (Demo) Notices(context.Context, time.Time, func(Notice) error) error { return nil }
