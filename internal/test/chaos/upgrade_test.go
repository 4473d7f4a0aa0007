package chaos

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// TestUpgrade replaces three nodes of the released version in turn, in a sale. Clients send each request that
// fails to the next node under the same key, so a key, a hold or a limit of one version must hold in the other.
func TestUpgrade(t *testing.T) {
	overlap(t)
	f := directFleet(t, startServer(t).blank(t).DSN, 3)
	released := map[*shoptest.Client]bool{}
	for _, n := range f.nodes {
		n.Process = shoptest.ServeReleased(t, f.dsn)
		n.client.Store(n.Client)
		released[n.Client] = true
	}
	f.journal = newJournal(t, f.nodes)

	var sales pauses
	stop := f.startTraffic(func(client int) route {
		return func(attempt int, call shoptest.Call) shoptest.Reply {
			n := f.nodes[(client+attempt)%len(f.nodes)]
			old := released[n.client.Load()]
			reply := via(n)(attempt, call)
			if reply.Status == http.StatusCreated {
				sales.note()
			}
			if old && reply.Status == http.StatusInternalServerError { // the migration has fenced it off, which it cannot know
				return shoptest.Reply{}
			}
			return reply
		}
	})
	traffic := func() {
		enough := f.keys.Load() + scale[int64](60, 1000)
		testdb.Eventually(t, "the sale has gone on", func() bool { return f.keys.Load() > enough })
	}
	traffic()
	for _, n := range f.nodes {
		old := n.Process
		f.start(n) // the first one migrates, while all the old ones still get orders
		old.Stop()
		f.sell(hot, n)
		traffic()
	}
	stop()
	within(t, 10*time.Second, "no node sells during an upgrade from the released version", sales.longest)
	f.verify()
}

// pauses finds the longest time between two things.
type pauses struct {
	mu      sync.Mutex
	last    time.Time
	longest time.Duration
}

func (p *pauses) note() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.last.IsZero() {
		p.longest = max(p.longest, time.Since(p.last))
	}
	p.last = time.Now()
}
