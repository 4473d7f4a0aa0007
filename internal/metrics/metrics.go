// Package metrics describes a node to Prometheus. A request pays for one atomic
// add; everything else is counted for each batch, or read when it is scraped.
package metrics

import (
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/store"
)

// A Set is the metrics of one node.
type Set struct {
	registry *prometheus.Registry
	factory  promauto.Factory

	orders, steps           *prometheus.CounterVec
	accepted, replayed      prometheus.Counter
	refused                 map[fault.Code]prometheus.Counter
	done                    map[order.Step]prometheus.Counter
	batchSize, batchSeconds *prometheus.HistogramVec
}

// New makes a set that knows of orders, the Go runtime and the process.
func New() *Set {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	s := &Set{
		registry: registry, factory: factory,
		orders: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "shop_orders_total", Help: "Requests to place an order, by outcome: accepted, replayed or the code of the refusal.",
		}, []string{"outcome"}),
		steps: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "shop_order_steps_total", Help: "Requests to change an order, by outcome: done or the code of the refusal.",
		}, []string{"step", "outcome"}),
		batchSize: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "shop_batch_size", Help: "Requests that shared a transaction.", Buckets: prometheus.ExponentialBuckets(1, 2, 13),
		}, []string{"endpoint", "strategy"}),
		batchSeconds: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "shop_batch_seconds", Help: "Time that a batch took, with its lock waits and retries.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2, 14),
		}, []string{"endpoint", "strategy"}),
		refused: map[fault.Code]prometheus.Counter{},
		done:    map[order.Step]prometheus.Counter{},
	}
	s.accepted, s.replayed = s.orders.WithLabelValues("accepted"), s.orders.WithLabelValues("replayed")
	for _, step := range order.Steps() {
		s.done[step] = s.steps.WithLabelValues(string(step), "done")
	}
	// What a sale refuses by the thousand needs no label look-up, and an alert sees it rise from zero.
	for _, code := range []fault.Code{fault.OutOfStock, fault.LimitExceeded, fault.NotOnSale, fault.Busy, fault.Unavailable, fault.Internal} {
		s.refused[code] = s.orders.WithLabelValues(string(code))
	}
	return s
}

// Placed counts a request to place an order.
func (s *Set) Placed(replayed bool, err error) {
	switch {
	case err != nil:
		code := store.Refusal(err).Code
		counter, ok := s.refused[code]
		if !ok {
			counter = s.orders.WithLabelValues(string(code))
		}
		counter.Inc()
	case replayed:
		s.replayed.Inc()
	default:
		s.accepted.Inc()
	}
}

// Changed counts a request to change an order.
func (s *Set) Changed(step order.Step, err error) {
	done, known := s.done[step]
	switch {
	case !known: // a caller's own words must not become a label
	case err == nil:
		done.Inc()
	default:
		s.steps.WithLabelValues(string(step), string(store.Refusal(err).Code)).Inc()
	}
}

// Batch records a batch.
func (s *Set) Batch(report order.BatchReport) {
	s.batchSize.WithLabelValues(report.Endpoint, report.Strategy).Observe(float64(report.Size))
	s.batchSeconds.WithLabelValues(report.Endpoint, report.Strategy).Observe(report.Took.Seconds())
}

// Gauge reports what read gives at each scrape.
func (s *Set) Gauge(name, help string, read func() int64) {
	s.factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
}

// Counter is Gauge for a number that only rises.
func (s *Set) Counter(name, help string, read func() int64) {
	s.factory.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
}

// Handler serves the set at /metrics. While the database is down it serves all that does not come from there.
func (s *Set) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{
		ErrorHandling:       promhttp.ContinueOnError,
		ErrorLog:            slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
		MaxRequestsInFlight: 8,
	}))
	return mux
}
