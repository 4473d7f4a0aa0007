package outbox

import (
	"context"
	"errors"
	"time"
)

// A Sender makes one attempt at a message, and gives up when ctx ends.
// Any error but a Failure counts as Unsure, and its text is shown nowhere.
type Sender func(ctx context.Context, m Message) error

// A Verdict is what a failed attempt means for the next.
type Verdict int

// The verdicts.
const (
	Unsure  Verdict = iota // it may have arrived
	Later                  // it did not arrive, and might next time
	Refused                // it did not arrive, and will not as things stand
)

// A Failure is why an attempt failed.
type Failure struct {
	Verdict Verdict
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

var (
	delivered = outcome{state: Sent}
	unsent    = outcome{state: Queued}
	outlived  = outcome{state: Failed, problem: "it expired or was replaced before it could be sent"}
	orphaned  = outcome{state: Unknown, problem: "its node stopped or lost the database while sending it"}
)

const maxRetryAfter = time.Hour

// judge gives the outcome of a message's nth attempt.
func (p policy) judge(err error, attempt int64) outcome {
	if err == nil {
		return delivered
	}
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		failure = &Failure{Verdict: Unsure, Why: "the sender failed"}
	}
	switch {
	case failure.Verdict == Unsure && !p.atLeastOnce:
		return outcome{state: Unknown, problem: failure.Why}
	case failure.Verdict == Refused && !p.atLeastOnce, attempt > int64(len(p.backOff)):
		return outcome{state: Failed, problem: failure.Why}
	default:
		return outcome{state: Queued, problem: failure.Why, delay: max(p.backOff[attempt-1], min(failure.RetryAfter, maxRetryAfter))}
	}
}
