package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// heapTarget is the size at which the heap is collected. No fixed GOGC would do: Go's default of 100 collects a live
	// heap of a few MiB many times a second, and a high one multiplies what is kept for long, such as the catalogue's index.
	heapTarget                 = 72 << 20
	minGCPercent, maxGCPercent = 33, 400
	// With thousands of connections the live heap is large, and this bound takes over.
	memoryLimit = 400 << 20
)

func limitMemory() {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
}

// paceCollector sets GOGC by what is live, now and after every collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{}) // the next collection finds it unreachable
}

func gcPercent(live uint64) int {
	return min(max(int(100*heapTarget/max(live, 1))-100, minGCPercent), maxGCPercent)
}
