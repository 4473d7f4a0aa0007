package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/mysqllock"
)

func lockWorkloads() []workload {
	var all []workload
	for _, kind := range lock.Kinds() {
		all = append(all,
			workload{"lock/" + string(kind), func(r *fixture) figures { return r.locking(kind, 8) }},
			workload{"lock/" + string(kind) + "-contended", func(r *fixture) figures { return r.locking(kind, 1) }},
		)
	}
	return append(all, workload{"lock/command", func(r *fixture) figures { return r.command(1, "lock", "run", r.nonce, "--dsn", r.dsn, "--", "true") }})
}

// locking has eight callers take and release some names.
func (r *fixture) locking(kind lock.Kind, names int) figures {
	start := time.Now()
	latencies := shoptest.AtOnce(8, func(caller int) (took []time.Duration) {
		for len(took) == 0 || time.Since(start) < r.duration/3 {
			asked := time.Now()
			err := r.Locker.Named.Do(r.Context(), fmt.Sprint(r.nonce, caller%names), mysqllock.Options{Kind: mysqllock.Kind(kind), Wait: time.Minute}, func(context.Context) error { return nil })
			if took = append(took, time.Since(asked)); err != nil {
				r.Error(err)
			}
		}
		return took
	})
	return timed(slices.Concat(latencies...), time.Since(start))
}
