package job

import (
	"log/slog"
	"time"
)

const reportEvery = time.Minute

// A reporter logs a job's first failure at once, and after that at most one
// failure and one recovery a minute, however often the job fails or flaps.
type reporter struct {
	log      *slog.Logger
	last     time.Time // when a failure was last logged
	failures int       // since then
	failing  bool      // as far as the log knows
}

func (r *reporter) outcome(now time.Time, err error) {
	if err == nil {
		if r.failing {
			r.log.Info("job works again")
		}
		r.failing = false
		return
	}
	r.failures++
	if now.Sub(r.last) >= reportEvery {
		r.log.Error("job failed", "error", err, "failures", r.failures)
		r.last, r.failures, r.failing = now, 0, true
	}
}
