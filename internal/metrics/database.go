package metrics

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/store"
)

// queryTimeout keeps a stalled database from costing a scrape its other metrics.
const queryTimeout = 2 * time.Second

var (
	poolConnections = prometheus.NewDesc("shop_pool_connections", "Database connections, by state: in_use or idle.", []string{"pool", "state"}, nil)
	poolSize        = prometheus.NewDesc("shop_pool_size", "Most connections that a pool may open.", []string{"pool"}, nil)
	poolWaits       = prometheus.NewDesc("shop_pool_waits_total", "Times that work waited for a connection.", []string{"pool"}, nil)
	poolWaitSeconds = prometheus.NewDesc("shop_pool_wait_seconds_total", "Time that work waited for a connection.", []string{"pool"}, nil)

	outboxLag      = prometheus.NewDesc("shop_outbox_lag_seconds", "How long the oldest due message has waited, on all nodes together.", []string{"channel"}, nil)
	outboxMessages = prometheus.NewDesc("shop_outbox_messages", "Messages that are queued, failed or unknown, and unread events of the feed, on all nodes together.", []string{"channel", "state"}, nil)
)

// WatchDB reports db's pools, and why its transactions did not commit at once.
func (s *Set) WatchDB(db *store.DB) {
	s.Counter("shop_conflicts_total", "Transactions that found a version changed.", db.Stats.Conflicts.Load)
	s.Counter("shop_deadlocks_total", "Transactions that the server rolled back to end a deadlock.", db.Stats.Deadlocks.Load)
	s.Counter("shop_lock_wait_timeouts_total", "Transactions that gave up waiting for a row lock.", db.Stats.LockTimeouts.Load)
	s.Counter("shop_retries_total", "Transactions that were run again.", db.Stats.Retries.Load)
	s.registry.MustRegister(collector(func(out chan<- prometheus.Metric) {
		for name, pool := range db.PoolStats() {
			out <- gauge(poolConnections, float64(pool.InUse), name, "in_use")
			out <- gauge(poolConnections, float64(pool.Idle), name, "idle")
			out <- gauge(poolSize, float64(pool.MaxOpenConnections), name)
			out <- prometheus.MustNewConstMetric(poolWaits, prometheus.CounterValue, float64(pool.WaitCount), name)
			out <- prometheus.MustNewConstMetric(poolWaitSeconds, prometheus.CounterValue, pool.WaitDuration.Seconds(), name)
		}
	}))
}

// WatchOutbox reports how far behind each channel is, in the outbox and in the feed before it.
func (s *Set) WatchOutbox(box *outbox.Outbox, feed *event.Feed) {
	s.registry.MustRegister(collector(func(out chan<- prometheus.Metric) {
		ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
		defer cancel()
		backlogs, err := box.Backlogs(ctx)
		readers, feedErr := feed.Backlogs(ctx)
		if err := errors.Join(err, feedErr); err != nil {
			out <- prometheus.NewInvalidMetric(outboxLag, err)
			return
		}
		unread := map[string]event.Backlog{}
		for _, r := range readers {
			unread[r.Reader] = r
		}
		for _, b := range backlogs {
			channel := string(b.Channel)
			out <- gauge(outboxLag, max(b.Lag, unread[channel].Lag).Seconds(), channel)
			out <- gauge(outboxMessages, float64(unread[channel].Events), channel, "unread")
			out <- gauge(outboxMessages, float64(b.Queued), channel, "queued")
			out <- gauge(outboxMessages, float64(b.Failed), channel, "failed")
			out <- gauge(outboxMessages, float64(b.Unknown), channel, "unknown")
		}
	}))
}

// A collector describes nothing in advance, so registering it asks nothing of the database.
type collector func(chan<- prometheus.Metric)

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) { c(out) }

func gauge(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}
