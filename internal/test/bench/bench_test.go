package bench

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/shoptest"
)

var (
	duration = flag.Duration("duration", 3*time.Second, "how long each workload runs")
	seed     = flag.Uint64("seed", 1, "seed of the products and customers that requests name")
)

func TestMain(m *testing.M) { shoptest.Main(m) }

// A workload measures one thing that users call.
type workload struct {
	name string
	run  func(*fixture) figures
}

func workloads() []workload {
	return slices.Concat(readWorkloads(), fileWorkloads(), placeWorkloads(), nodeWorkloads(), statusWorkloads(), stockWorkloads(), strategyWorkloads(), messageWorkloads(), lockWorkloads())
}

// figures are what a workload measured.
type figures struct {
	rate     float64 // a second
	p50, p99 time.Duration
	errors   int
	more     map[string]float64 // by unit
}

func (f figures) with(unit string, value float64) figures {
	if f.more == nil {
		f.more = map[string]float64{}
	}
	f.more[unit] = value
	return f
}

// shops gives each workload its database. A large shop takes a minute to fill, so its workloads share one.
type shops struct {
	owner *testing.B
	large string
}

func (s *shops) measure(tb testing.TB, w workload, size size) figures {
	dsn := s.large
	if size != large {
		dsn = fill(tb, size)
	} else if dsn == "" {
		dsn = fill(s.owner, size)
		s.large = dsn
	}
	r := newFixture(tb, dsn, size, *duration)
	r.awaitQuiet()
	return w.run(r)
}

func BenchmarkShop(b *testing.B) {
	s := &shops{owner: b}
	b.Run("ratio", s.compare)
	for _, size := range []size{small, large} {
		b.Run(size.name, func(b *testing.B) {
			for _, w := range workloads() {
				b.Run(w.name, func(b *testing.B) { report(b, s.measure(b, w, size)) })
			}
		})
	}
}

func report(b *testing.B, f figures) {
	b.ReportMetric(0, "ns/op") // the time of the whole run says nothing
	b.ReportMetric(f.rate, "/s")
	b.ReportMetric(float64(f.errors), "errors")
	if f.p50 > 0 {
		b.ReportMetric(f.p50.Seconds()*1000, "p50-ms")
		b.ReportMetric(f.p99.Seconds()*1000, "p99-ms")
	}
	for unit, value := range f.more {
		b.ReportMetric(value, unit)
	}
}

// This checks that the workloads still work. It says nothing about speed.
func TestEveryWorkloadGetsTheAnswersThatItExpects(t *testing.T) {
	dsn := fill(t, tiny)
	for _, w := range workloads() {
		t.Run(w.name, func(t *testing.T) {
			if f := w.run(newFixture(t, dsn, tiny, 30*time.Millisecond)); f.errors != 0 || f.rate <= 0 {
				t.Errorf("got %+v", f)
			}
		})
	}
	shoptest.Audit(t, newFixture(t, dsn, tiny, 0).DB)
}
