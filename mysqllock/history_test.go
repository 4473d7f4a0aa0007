package mysqllock

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/shop/shop/internal/test/locktest"
)

type step int

const (
	granted step = iota
	refused
	released
)

type event struct {
	step  step
	token int64
}

type lockState struct {
	held  bool
	token int64
}

// fencedLock is what a lock should be: one holder, rising tokens, and no refusal while it is free.
var fencedLock = porcupine.Model{
	Init: func() any { return lockState{} },
	Step: func(state, _, output any) (bool, any) {
		s, e := state.(lockState), output.(event)
		switch e.step {
		case granted:
			return !s.held && e.token > s.token, lockState{true, e.token}
		case refused:
			return s.held, s
		default:
			return s.held && e.token == s.token, lockState{false, s.token}
		}
	},
}

type history struct {
	epoch      time.Time
	mu         sync.Mutex
	operations []porcupine.Operation
}

// record adds an event that took effect between from and now.
func (h *history) record(from time.Time, e event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.operations = append(h.operations, porcupine.Operation{Call: int64(from.Sub(h.epoch)), Return: int64(time.Since(h.epoch)), Output: e})
}

func (h *history) call(ctx context.Context, n *node, opts Options, work time.Duration) error {
	var token int64
	from := time.Now()
	err := n.Do(ctx, "n", opts, func(ctx context.Context) error {
		token = Token(ctx)
		h.record(from, event{granted, token})
		sleep(ctx, work)
		from = time.Now()
		return nil
	})
	if errors.Is(err, ErrHeld) {
		h.record(from, event{step: refused})
		return nil
	}
	h.record(from, event{released, token})
	return err
}

// Three nodes contend while sweeps delete the row under them. No caller may see any error but "held".
func TestHistoriesAreLinearizable(t *testing.T) {
	t.Parallel()
	for name, kinds := range map[string][]Kind{"unique-index": {UniqueIndex}, "cas": {CAS}, "for-update": {ForUpdate}, "mixed": allKinds, "odd settings": allKinds} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nodes := cluster(t, 3)
			if name == "odd settings" {
				nodes = oddNodes(t)
			}
			h := &history{epoch: time.Now()}
			var callers, sweeper sync.WaitGroup
			for client := range 6 {
				callers.Go(func() {
					random := rand.New(rand.NewPCG(1, uint64(client)))
					for range 25 {
						opts := Options{Kind: kinds[random.IntN(len(kinds))], TTL: time.Minute}
						if random.IntN(3) == 0 {
							opts = opts.waiting()
						}
						check(t, h.call(t.Context(), nodes[client%3], opts, time.Duration(random.IntN(3))*time.Millisecond))
						time.Sleep(time.Duration(random.IntN(10)) * time.Millisecond)
					}
				})
			}
			sweeping, stop := context.WithCancel(t.Context())
			sweeper.Go(func() {
				for sleep(sweeping, 10*time.Millisecond) {
					// Ageing only brings the row within the sweep's reach, and may lose to any caller.
					_, _ = nodes[2].db.ExecContext(t.Context(), "UPDATE mysqllock_lease SET expires_at = '2001-01-01' WHERE released")
					check(t, nodes[0].Sweep(t.Context()))
				}
			})
			callers.Wait()
			stop()
			sweeper.Wait()
			locktest.Equal(t, "linearizable", porcupine.CheckOperations(fencedLock, h.operations), true)
		})
	}
}

func TestSweepLeavesWhatIsHeld(t *testing.T) {
	t.Parallel()
	nodes := cluster(t, 2)
	a, b := nodes[0], nodes[1]
	var finishers []func() error
	for _, kind := range allKinds {
		finishers = append(finishers, a.hold(t, string(kind), Options{Kind: kind, TTL: time.Hour}).Finish)
	}
	b.exec(t, `INSERT INTO mysqllock_lease
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 450)
		SELECT CONCAT('operator:', i), IF(i = 1, 'for-update', 'cas'), -i, i, 'gone', FALSE, '2001-01-01', '2001-01-01', '2001-01-01' FROM n`)

	b.Clock.Store(time.Now().Add(10 * time.Minute).Unix())
	must(t, b.Sweep(t.Context()))
	locktest.Equal(t, "leases, with the abandoned row lock in its grace", a.count(t, "SELECT COUNT(*) FROM mysqllock_lease"), 4)
	for _, finish := range finishers {
		must(t, finish())
	}
}
