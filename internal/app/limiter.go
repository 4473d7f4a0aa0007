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
	// slowAfter is how long a client may keep a full node waiting before it can be evicted.
	slowAfter = time.Second
	// spareConnections are accepted past the limit, only to be told 503.
	spareConnections = 256
	// ownFiles are kept from clients, for database connections and messages.
	ownFiles     = 256
	maxBodyBytes = 16 << 20
	evictEvery   = 20 * time.Millisecond
)

// A limiter bounds what clients can make a node keep: connections, requests in
// progress and bytes of large bodies. When one of these runs out, the clients
// that have kept the node waiting longest are evicted. If none has been slow,
// the node is truly full and the newcomer gets 503.
type limiter struct {
	connections, requests, bodyBytes budget
	public                           budget // the part of requests that is open to all who have no token
	reserves                         [kinds]reserve
	shed, evicted                    atomic.Int64
	draining                         atomic.Bool

	mu    sync.Mutex
	conns map[*conn]struct{}
}

func newLimiter(flags OperationFlags) (*limiter, error) {
	if flags.MaxConnections == 0 || flags.MaxRequests == 0 {
		return nil, errors.New("--max-connections and --max-requests must be at least 1")
	}
	return &limiter{
		connections: budget{limit: fitFileLimit(uint64(flags.MaxConnections))},
		requests:    budget{limit: int64(flags.MaxRequests)},
		public:      budget{limit: max(1, int64(flags.MaxRequests)/2)},
		bodyBytes:   budget{limit: maxBodyBytes},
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

// A budget is an amount that all clients share.
type budget struct {
	limit       int64
	used        atomic.Int64
	lastEvicted atomic.Int64
}

// A share is the part of a budget that one connection or request has taken.
type share struct {
	budget *budget
	amount atomic.Int64
}

func (s *share) take(amount int64) bool {
	b := s.budget
	for used := b.used.Load(); used+amount <= b.limit; used = b.used.Load() {
		if b.used.CompareAndSwap(used, used+amount) {
			s.amount.Add(amount)
			return true
		}
	}
	return false
}

// release may be repeated, since both an eviction and the share's owner call it.
func (s *share) release() {
	if amount := s.amount.Swap(0); amount != 0 {
		s.budget.used.Add(-amount)
	}
}

func (s *share) uses(b *budget) bool { return s.budget == b && s.amount.Load() > 0 }

// take adds amount to s, and evicts slow clients if that makes room for it.
func (l *limiter) take(s *share, amount int64) bool {
	if s.take(amount) {
		return true
	}
	// Looking at every connection is slow, so it is done seldom and frees some room to spare.
	b := s.budget
	if last, now := b.lastEvicted.Load(), uptime(); now-last < int64(evictEvery) || !b.lastEvicted.CompareAndSwap(last, now) {
		return false
	}
	for _, c := range l.slowest(b) {
		if b.used.Load()+amount+b.limit/64 <= b.limit {
			break
		}
		if c.waited(b) > slowAfter { // it may have caught up since it was listed
			c.evict()
			l.evicted.Add(1)
		}
	}
	return s.take(amount)
}

// slowest lists the connections that use b and have been slow, the slowest first.
func (l *limiter) slowest(b *budget) []*conn {
	waits := map[*conn]time.Duration{}
	for _, c := range l.all() {
		if waited := c.waited(b); waited > slowAfter {
			waits[c] = waited
		}
	}
	return slices.SortedFunc(maps.Keys(waits), func(x, y *conn) int { return cmp.Compare(waits[y], waits[x]) })
}

func (l *limiter) all() []*conn {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.conns))
}

func (l *limiter) open() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return int64(len(l.conns))
}

var started = time.Now()

// uptime is monotonic nanoseconds, which fit in an atomic.
func uptime() int64 { return int64(time.Since(started)) }
