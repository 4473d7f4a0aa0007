package lock

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// Info describes a name that is held.
type Info struct {
	Scope    Scope
	Name     string
	Kind     Kind
	Token    int64
	Holder   string // host:pid
	Since    time.Time
	Until    time.Time // unless it is renewed; zero for a row lock, which lasts as long as its connection
	Released bool      // the work is over, and the minimum hold is not
}

// List gives the named locks that are held, by scope and name. Guards are not among them.
func (l *Locker) List(ctx context.Context) ([]Info, error) {
	rows, err := l.claims.LeaseList(ctx)
	if err != nil {
		return nil, fmt.Errorf("list locks: %w", err)
	}
	var held []Info
	for _, row := range rows {
		scope, name, _ := strings.Cut(row.Name, ":")
		info := Info{Scope(scope), name, Kind(row.Kind), row.Token, row.Holder, row.AcquiredAt, row.ExpiresAt, row.Released}
		if info.Kind == ForUpdate && !row.Released {
			info.Until = time.Time{}
		}
		live := row.MicrosLeft > 0
		if !live {
			if live, err = l.rowLocked(ctx, row.Name); err != nil {
				return nil, fmt.Errorf("list locks: %w", err)
			}
		}
		if live {
			held = append(held, info)
		}
	}
	return held, nil
}
