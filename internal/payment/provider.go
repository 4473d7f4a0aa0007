package payment

import (
	"context"
	"errors"
	"time"

	"github.com/shop/shop/internal/money"
)

// A Provider takes payments on a page of its own, and returns them. Amounts are in the shop's
// minor units. Any error but a Refusal may pass, and leaves the outcome of the call unknown.
// No error holds a secret.
type Provider interface {
	// Name is the actor in an order's history.
	Name() string
	// Check makes a call that changes nothing, to see that the provider accepts the shop.
	Check(ctx context.Context) error

	// Open makes a payment page. One whose answer is lost does no harm, as nobody has its address.
	Open(ctx context.Context, c Checkout) (Session, error)
	Session(ctx context.Context, id string) (Session, error)
	// Expire closes a page unless it is too late, and says how it ended.
	Expire(ctx context.Context, id string) (Session, error)

	// Refund makes at most one refund for r.Key, as long as the provider remembers the key.
	Refund(ctx context.Context, r Refund) (Refund, error)
	// Refunds and Disputes list all those of a payment, wherever they were made.
	Refunds(ctx context.Context, paymentID string) ([]Refund, error)
	Disputes(ctx context.Context, paymentID string) ([]Dispute, error)

	// Notices visits what has happened since a time, as the provider's webhook would tell it.
	Notices(ctx context.Context, since time.Time, visit func(Notice) error) error
}

// A Refusal is a provider's final no: it did nothing, and would answer the same again.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

func isRefusal(err error) bool {
	_, refused := errors.AsType[*Refusal](err)
	return refused
}

// ErrThrottled says that the provider did nothing, because it is asked too often.
var ErrThrottled = errors.New("the provider's rate limit was reached")

// A Checkout asks for a payment page.
type Checkout struct {
	Key                  string // the same for every try at one session
	OrderID, Title       string
	Amount               int64
	Currency             money.Currency
	Email, Language      string
	ReturnURL, CancelURL string
}

// A SessionState is where a payment page stands.
type SessionState string

// The states of a session. The last four are final.
const (
	SessionNew        SessionState = "new" // it waits for its turn to be opened
	SessionOpen       SessionState = "open"
	SessionProcessing SessionState = "processing" // the buyer is done, and the money may take days
	SessionPaid       SessionState = "paid"
	SessionFailed     SessionState = "failed" // the money that was on its way did not come
	SessionExpired    SessionState = "expired"
	SessionRefused    SessionState = "refused" // it could not be opened
)

// A Session is a payment page, as the provider sees it.
type Session struct {
	ID, URL   string
	State     SessionState
	PaymentID string // once it is paid
	Amount    int64
	Currency  money.Currency
}

// A RefundState is where a refund stands.
type RefundState string

// The states of a refund. One that has succeeded can still fail.
const (
	RefundDue       RefundState = "due" // the provider has yet to accept it
	RefundPending   RefundState = "pending"
	RefundSucceeded RefundState = "succeeded"
	RefundFailed    RefundState = "failed"
	RefundReplaced  RefundState = "replaced" // it failed, and the money went back another way
)

// A Refund is money that goes back, as the provider sees it.
type Refund struct {
	ID        string
	Key       string // the shop's; empty for one that was made at the provider
	PaymentID string
	Amount    int64
	Currency  money.Currency
	State     RefundState
	Problem   string
}

// A Dispute is a payment that the buyer contests with their bank.
type Dispute struct {
	ID             string
	Amount         int64
	Reason, Status string
}

// A Notice says that something has changed at the provider, but not what: notices repeat, and come in any order.
type Notice struct {
	ID      string
	Subject string // the id of a session or of a payment
	At      time.Time
}
