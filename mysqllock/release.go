package mysqllock

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/shop/shop/mysqllock/internal/lockdb"
)

// A release is one attempt to give up a lease.
type release struct {
	*lease
	err error // ErrLost if the lease had ended
}

// end releases the lease, and returns the reason if it had been lost. After any
// other failure the work was still done under the lock, which will expire.
func (l *lease) end(atLeast time.Duration) error {
	loss := context.Cause(l.kept)
	l.stopRenewing()
	if loss != nil {
		atLeast = 0
	}
	// A batch cannot carry one row's minimum hold or token.
	err := l.release(atLeast, loss == nil && atLeast == 0 && l.token.Load() == l.firstToken)
	if err != nil && !errors.Is(err, ErrLost) {
		slog.Warn("lock not released; it will expire", "name", l.key, "error", err)
		return loss
	}
	return cmp.Or(loss, err)
}

// withdraw frees a claim that will not be used. If that fails, the claim expires.
// It has a statement of its own: it may match no row, which would make a batch look as if a lease was lost.
func (l *lease) withdraw() { _ = l.release(0, false) }

func (l *lease) release(atLeast time.Duration, batched bool) error {
	defer l.rowLock.close()
	for start := time.Now(); ; {
		r := &release{lease: l}
		if batched {
			<-l.releases.add(r)
		} else {
			l.writeReleases([]*release{r}, atLeast, l.token.Load())
		}
		if !contended(r.err) || time.Since(start) > raceTimeout {
			return r.err
		}
	}
}

func (l *Locker) releaseAll(batch []*release) { l.writeReleases(batch, 0, 0) }

func (l *Locker) writeReleases(batch []*release, atLeast time.Duration, token int64) {
	params := lockdb.LeaseReleaseParams{AtLeastMicros: atLeast.Microseconds(), Token: token}
	for _, r := range batch {
		params.Names, params.Owners = append(params.Names, r.key), append(params.Owners, r.owner)
	}
	var released int64
	var rows map[string]leaseRow
	err := l.holders.query(context.Background(), func(ctx context.Context, q *lockdb.Queries) (err error) {
		if released, err = q.LeaseRelease(ctx, params); err == nil && released > 0 && released < int64(len(batch)) {
			// Some were lost. Those that this read does not show as released count as lost, even if it fails.
			rows, _ = readRows(ctx, q, params.Names...)
		}
		return err
	})
	for _, r := range batch {
		r.err = err
		if row := rows[r.key]; err == nil && released < int64(len(batch)) && !r.releasedIn(row) {
			r.err = ErrLost
		}
	}
}

// releasedIn tells the holder's own release from a revocation, which raises the token.
func (l *lease) releasedIn(row leaseRow) bool {
	return row.Owner == l.owner && row.Released && row.Token == l.token.Load()
}
