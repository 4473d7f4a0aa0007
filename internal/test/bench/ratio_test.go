package bench

import (
	"flag"
	"slices"
	"testing"
)

var rounds = flag.Int("rounds", 3, "how many times each side of a ratio runs")

type side struct {
	size     size
	workload string
}

var ratios = []struct {
	name       string
	one, other side
}{
	{"large-hot", side{large, "place/hot"}, side{small, "place/hot"}},
	{"large-spread", side{large, "place/spread"}, side{small, "place/spread"}},
	{"large-carts", side{large, "place/carts"}, side{small, "place/carts"}},
	{"large-limited", side{large, "place/limited"}, side{small, "place/limited"}},
	{"nodes-hot", side{small, "nodes/hot"}, side{small, "place/hot"}},
	{"nodes-carts", side{small, "nodes/carts"}, side{small, "place/carts"}},
	{"sale", side{small, "sale"}, side{small, "place/hot"}},
	{"codes", side{small, "sms/unique-index"}, side{small, "place/hot"}},
	{"checkout", side{small, "place/checkout"}, side{small, "place/hot"}},
	{"batching", side{small, "place/hot"}, side{small, "strategy/cas-unbatched"}},
	{"pay", side{small, "status/pay"}, side{small, "strategy/cas-unbatched"}},
	{"cancel", side{small, "status/cancel"}, side{small, "strategy/cas-unbatched"}},
}

// compare runs the two sides of each ratio in turn, since a machine's speed
// drifts from one minute to the next.
func (s *shops) compare(b *testing.B) {
	for _, ratio := range ratios {
		b.Run(ratio.name, func(b *testing.B) {
			var found []float64
			errors := 0
			for range *rounds {
				one, other := s.alone(b, ratio.one), s.alone(b, ratio.other)
				found, errors = append(found, one.rate/other.rate), errors+one.errors+other.errors
			}
			slices.Sort(found)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(found[len(found)/2], "median")
			b.ReportMetric(found[0], "least")
			b.ReportMetric(found[len(found)-1], "most")
			b.ReportMetric(float64(errors), "errors")
		})
	}
}

// A scope ends what was started in it before its benchmark does.
type scope struct {
	testing.TB
	cleanups []func()
}

func (s *scope) Cleanup(fn func()) { s.cleanups = append(s.cleanups, fn) }

// alone measures one side, and stops its nodes before the other side starts.
func (s *shops) alone(b *testing.B, which side) figures {
	within := &scope{TB: b}
	defer func() {
		for _, cleanup := range slices.Backward(within.cleanups) {
			cleanup()
		}
	}()
	all := workloads()
	return s.measure(within, all[slices.IndexFunc(all, func(w workload) bool { return w.name == which.workload })], which.size)
}
