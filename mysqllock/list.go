package mysqllock

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/shop/shop/mysqllock/internal/lockdb"
)

// Info describes a name that is held. Its times are by the database's clock, in UTC.
type Info struct {
	Scope string
	Name  string
	Kind  Kind
	// Token is the holder's. It can be an earlier holder's of the same process, if
	// the lock was handed from one waiter to the next.
	Token    int64
	Holder   string // host:pid
	Since    time.Time
	Until    time.Time // unless it is renewed; zero for a ForUpdate lock, which lasts as long as its connection
	Released bool      // the work is over, and the minimum hold is not
}

// List gives the names that any process holds, by scope and name. A database without the tables has none.
func (l *Locker) List(ctx context.Context) ([]Info, error) {
	var held []Info
	for after, more := "", true; more; {
		err := l.takers.query(ctx, func(ctx context.Context, q *lockdb.Queries) error {
			page, err := q.LeaseList(ctx, lockdb.LeaseListParams{After: after, Limit: pageSize})
			more = len(page) == pageSize
			for _, row := range page {
				after = row.Name
				info, live := describe(row), true
				if info.Until.IsZero() {
					if live, err = rowLocked(ctx, q, row.Owner); err != nil {
						break
					}
				}
				if live {
					held = append(held, info)
				}
			}
			return err
		})
		if err != nil && errorNumber(err) != errNoSuchTable {
			return nil, fmt.Errorf("list locks: %w", err)
		}
	}
	return held, nil
}

func describe(row lockdb.LeaseListRow) Info {
	scope, name, _ := strings.Cut(row.Name, ":")
	info := Info{
		Scope: scope, Name: name, Kind: Kind(row.Kind), Token: row.Token, Holder: row.Holder,
		Since: time.UnixMicro(row.AcquiredMicros).UTC(), Released: row.Released,
	}
	if info.Kind != ForUpdate || row.Released {
		info.Until = time.UnixMicro(row.ExpiresMicros).UTC()
	}
	return info
}
