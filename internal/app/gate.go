package app

import (
	"cmp"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// patience is how long a client may keep a full node waiting before it loses its place.
	patience = time.Second
	// spareConnections are accepted past the limit, only to be told 503.
	spareConnections = 256
	// ownFiles are kept from clients, for database connections and messages.
	ownFiles     = 256
	maxBodyBytes = 16 << 20
	evictEvery   = 20 * time.Millisecond
)

// A gate bounds what clients can make a node hold: connections, requests in
// progress and bytes of large bodies. When one of these runs out, the clients
// that have kept the node waiting longest are evicted. If none has been slow,
// the node is truly full and the newcomer gets 503.
type gate struct {
	connections, requests, bodyBytes budget
	shed, evicted                    atomic.Int64
	draining                         atomic.Bool

	mu    sync.Mutex
	conns map[*conn]struct{}
}

// A budget is an amount that connections share.
type budget struct {
	limit       int64
	used        atomic.Int64
	held        func(*conn) *atomic.Int64 // a connection's share
	lastEvicted atomic.Int64
}

func newGate(flags OperationFlags) (*gate, error) {
	if flags.MaxConnections == 0 || flags.MaxRequests == 0 {
		return nil, errors.New("--max-connections and --max-requests must be at least 1")
	}
	return &gate{
		connections: budget{limit: fitFileLimit(uint64(flags.MaxConnections)), held: func(c *conn) *atomic.Int64 { return &c.connections }},
		requests:    budget{limit: int64(flags.MaxRequests), held: func(c *conn) *atomic.Int64 { return &c.requests }},
		bodyBytes:   budget{limit: maxBodyBytes, held: func(c *conn) *atomic.Int64 { return &c.bodyBytes }},
		conns:       map[*conn]struct{}{},
	}, nil
}

// fitFileLimit lowers a number of connections until clients cannot use up the process's files.
func fitFileLimit(connections uint64) int64 {
	const others = spareConnections + ownFiles
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) == nil && files.Cur < connections+others {
		connections = min(connections, max(files.Cur, others+64)-others)
		slog.Warn("the limit on open files lowers --max-connections", "files", files.Cur, "connections", connections)
	}
	return int64(connections)
}

func (b *budget) take(c *conn, amount int64) bool {
	for used := b.used.Load(); used+amount <= b.limit; used = b.used.Load() {
		if b.used.CompareAndSwap(used, used+amount) {
			b.held(c).Add(amount)
			return true
		}
	}
	return false
}

// release gives back all that c holds, and may be repeated.
func (b *budget) release(c *conn) {
	if amount := b.held(c).Swap(0); amount != 0 {
		b.used.Add(-amount)
	}
}

// take gives c a share of b, at the cost of slow clients if need be.
func (g *gate) take(b *budget, c *conn, amount int64) bool {
	if b.take(c, amount) {
		return true
	}
	// Looking at every connection is slow, so it is done seldom and frees some room to spare.
	if last, now := b.lastEvicted.Load(), clock(); now-last < int64(evictEvery) || !b.lastEvicted.CompareAndSwap(last, now) {
		return false
	}
	for _, slow := range g.slowest() {
		if b.used.Load()+amount+b.limit/64 <= b.limit {
			break
		}
		if b.held(slow).Load() > 0 && slow.waited() > patience {
			_ = slow.Close()
			g.evicted.Add(1)
		}
	}
	return b.take(c, amount)
}

// slowest lists the connections whose clients have used up their patience, the slowest first.
func (g *gate) slowest() []*conn {
	now, since := clock(), map[*conn]int64{}
	g.mu.Lock()
	for c := range g.conns {
		if t := c.waitingSince.Load(); t != 0 && now-t > int64(patience) {
			since[c] = t
		}
	}
	g.mu.Unlock()
	return slices.SortedFunc(maps.Keys(since), func(a, b *conn) int { return cmp.Compare(since[a], since[b]) })
}

func (g *gate) closeAll() {
	g.mu.Lock()
	conns := slices.Collect(maps.Keys(g.conns))
	g.mu.Unlock()
	for _, c := range conns {
		_ = c.Close()
	}
}

func (g *gate) open() int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return int64(len(g.conns))
}

var started = time.Now()

// clock is monotonic nanoseconds, which fit in an atomic.
func clock() int64 { return int64(time.Since(started)) }
