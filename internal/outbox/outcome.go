package outbox

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// A Sender makes one attempt at a message, and gives up when ctx ends.
// Any error but a Failure counts as MaybeDelivered, and its text is shown nowhere.
type Sender func(ctx context.Context, m Message) error

// A FailureKind says whether a failed attempt may be repeated.
type FailureKind int

// The kinds of failure.
const (
	MaybeDelivered FailureKind = iota // it may have arrived
	Temporary                         // it did not arrive, and might next time
	Permanent                         // it did not arrive, and will not as things stand
)

// A Failure is why an attempt failed.
type Failure struct {
	Kind FailureKind
	// Why is logged and shown. It never quotes the receiver, whose words may hold a phone, a code or a secret.
	Why        string
	RetryAfter time.Duration // the least wait that the receiver asked for
}

func (f *Failure) Error() string { return f.Why }

// An outcome is what to write to a message's row. Equal outcomes share a statement.
type outcome struct {
	state   State
	problem string
	delay   time.Duration
}

func (o outcome) jitteredDelay() time.Duration { return o.delay + rand.N(o.delay/4+1) }

var (
	delivered     = outcome{state: Sent}
	unsent        = outcome{state: Queued}
	expiredUnsent = outcome{state: Failed, problem: "it expired or was replaced before it could be sent"}
	claimLost     = outcome{state: Unknown, problem: "its node stopped or lost the database while sending it"}
)

const maxRetryAfter = time.Hour

// outcomeOf gives the outcome of a message's nth attempt.
func (p policy) outcomeOf(err error, attempt int64) outcome {
	if err == nil {
		return delivered
	}
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		failure = &Failure{Kind: MaybeDelivered, Why: "the sender failed"}
	}
	switch {
	case failure.Kind == MaybeDelivered && !p.atLeastOnce:
		return outcome{state: Unknown, problem: failure.Why}
	case failure.Kind == Permanent && !p.atLeastOnce, attempt > int64(len(p.backOff)):
		return outcome{state: Failed, problem: failure.Why}
	default:
		return outcome{state: Queued, problem: failure.Why, delay: max(p.backOff[attempt-1], min(failure.RetryAfter, maxRetryAfter))}
	}
}
