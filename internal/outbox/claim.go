package outbox

import (
	"context"
	"database/sql"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// A claim is the right to send a message once, before a deadline.
type claim struct {
	Message
	attempt  int64
	deadline time.Time
}

// recordAndClaim records the sends that have ended and claims up to free messages, in one commit.
func (d *dispatcher) recordAndClaim(ctx context.Context, free int) (claims []claim, progress bool, err error) {
	var closed map[outcome][]string
	err = d.db.Transact(ctx, func(tx *store.Tx) (err error) {
		if claims, closed, err = d.claimDue(ctx, tx, free); err != nil {
			return err
		}
		return d.recordEnded(ctx, tx)
	})
	if err != nil {
		// The commit may have landed. Release the claims: once expired, they would count as messages that may have been sent.
		for _, c := range claims {
			d.claimed[c.ID] = true
			d.ended[unsent] = append(d.ended[unsent], c.ID)
		}
		return nil, false, err
	}
	for o, ids := range closed {
		d.warn("messages were given up", "count", len(ids), "state", o.state, "problem", o.problem)
	}
	progress = len(d.ended)+len(claims)+len(closed) > 0
	for _, ids := range d.ended {
		for _, id := range ids {
			delete(d.claimed, id)
		}
	}
	clear(d.ended)
	for _, c := range claims {
		d.claimed[c.ID] = true
	}
	return claims, progress, nil
}

// claimDue claims the messages that have been due longest, and closes those among them that must not be sent.
func (d *dispatcher) claimDue(ctx context.Context, tx *store.Tx, free int) ([]claim, map[outcome][]string, error) {
	start := time.Now() // before the database starts the lease, so that ours ends first
	rows, err := tx.OutboxLockDue(ctx, dbgen.OutboxLockDueParams{Channel: d.channel, DueSince: d.position.at, Limit: int32(free)})
	if err != nil {
		return nil, nil, err
	}
	var claims []claim
	var ids []string
	closed := map[outcome][]string{}
	for _, row := range rows {
		d.position.at = row.DueAt
		timeout := sendTimeout
		if row.Life > 0 {
			timeout = min(timeout, time.Duration(row.Life)*time.Second-time.Duration(row.AgeMicros)*time.Microsecond)
		}
		switch {
		case d.claimed[row.ID]: // our own result is still to be recorded
		case row.ClaimedBy != 0 && !d.atLeastOnce:
			closed[claimLost] = append(closed[claimLost], row.ID)
		case timeout <= 0:
			closed[expiredUnsent] = append(closed[expiredUnsent], row.ID)
		default:
			message := Message{ID: row.ID, Kind: row.Kind, Recipient: row.Recipient, Body: row.Body}
			claims, ids = append(claims, claim{message, row.Attempts + 1, start.Add(timeout)}), append(ids, row.ID)
		}
	}
	for o, ids := range closed {
		if err := d.record(ctx, tx, o, ids, true); err != nil {
			return nil, nil, err
		}
	}
	if len(ids) == 0 {
		return nil, closed, nil
	}
	return claims, closed, tx.Buffered.OutboxClaim(ctx, dbgen.OutboxClaimParams{Dispatcher: d.id, LeaseMicros: lease.Microseconds(), IDs: ids})
}

func (d *dispatcher) recordEnded(ctx context.Context, tx *store.Tx) error {
	for o, ids := range d.ended {
		// Record a success even if the claim has expired: it corrects what another node marked unknown.
		if err := d.record(ctx, tx, o, ids, o == delivered); err != nil {
			return err
		}
	}
	return nil
}

func (d *dispatcher) record(ctx context.Context, tx *store.Tx, o outcome, ids []string, overrule bool) error {
	if o == delivered && d.atLeastOnce {
		return tx.Buffered.OutboxDelete(ctx, ids)
	}
	return tx.Buffered.OutboxRecord(ctx, dbgen.OutboxRecordParams{
		IDs: ids, State: o.state, Problem: o.problem, DelayMicros: o.jitteredDelay().Microseconds(),
		Claimant: sql.NullInt64{Int64: d.id, Valid: !overrule},
		Body:     sql.NullString{Valid: d.secret && o.state != Queued}, // wiped
	})
}
