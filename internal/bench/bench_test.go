package bench

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"shop/internal/shoptest"
)

var (
	duration = flag.Duration("duration", 3*time.Second, "how long each workload runs")
	seed     = flag.Uint64("seed", 1, "seed of the products and customers that requests name")
)

func TestMain(m *testing.M) { shoptest.Main(m) }

// A workload measures one thing that users call.
type workload struct {
	name string
	run  func(*rig) figures
}

func workloads() []workload {
	return slices.Concat(readWorkloads(), fileWorkloads(), placeWorkloads(), nodeWorkloads(), lifeWorkloads(), strategyWorkloads(), messageWorkloads(), lockWorkloads())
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

func BenchmarkShop(b *testing.B) {
	rates := map[string][]float64{}
	for _, size := range []size{small, large} {
		b.Run(size.name, func(whole *testing.B) {
			var shared string // a large shop takes a minute to fill, so its workloads share one
			for _, w := range workloads() {
				whole.Run(w.name, func(b *testing.B) {
					dsn := shared
					if size != large {
						dsn = fill(b, size)
					} else if dsn == "" {
						dsn = fill(whole, size)
						shared = dsn
					}
					f := w.run(newRig(b, dsn, size, *duration))
					report(b, f)
					rates[size.name+"/"+w.name] = append(rates[size.name+"/"+w.name], f.rate)
				})
			}
		})
	}
	printRatios(rates)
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

// Rates differ from machine to machine. Ratios within one run travel better. With -count, they are of medians.
func printRatios(rates map[string][]float64) {
	median := func(rates []float64) float64 { return slices.Sorted(slices.Values(rates))[len(rates)/2] }
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, pair := range [][2]string{
		{"small/strategy/cas", "small/strategy/cas-unbatched"},
		{"small/life/pay", "small/strategy/cas-unbatched"},
		{"small/life/cancel", "small/strategy/cas-unbatched"},
		{"small/place/checkout", "small/place/hot"},
		{"small/nodes/hot", "small/place/hot"},
		{"small/nodes/carts", "small/place/carts"},
		{"large/place/hot", "small/place/hot"},
		{"large/place/spread", "small/place/spread"},
		{"large/place/every-product", "small/place/every-product"},
		{"large/place/carts", "small/place/carts"},
	} {
		if one, other := rates[pair[0]], rates[pair[1]]; one != nil && other != nil {
			fmt.Fprintf(table, "ratio\t%s\t%s\t%.2f\n", pair[0], pair[1], median(one)/median(other))
		}
	}
	_ = table.Flush()
}

// This keeps the workloads honest between runs. It says nothing about speed.
func TestEveryWorkloadGetsTheAnswersThatItExpects(t *testing.T) {
	dsn := fill(t, tiny)
	for _, w := range workloads() {
		t.Run(w.name, func(t *testing.T) {
			if f := w.run(newRig(t, dsn, tiny, 30*time.Millisecond)); f.errors != 0 || f.rate <= 0 {
				t.Errorf("got %+v", f)
			}
		})
	}
	shoptest.Audit(t, newRig(t, dsn, tiny, 0).DB)
}
