package chaos

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// A disk is a small tmpfs that only one database server sees.
type disk struct {
	namespace
	path   string
	server *testdb.OwnServer
}

// startOnDisk starts a server with all its files on a disk of its own.
func startOnDisk(t *testing.T, flags ...string) (d disk, dsn string) {
	t.Helper()
	path := t.TempDir()
	d = disk{namespace: newNamespace(t, "--mount"), path: path}
	d.run("mount -t tmpfs -o size=384m none " + path)
	d.server = testdb.NewServerUnder(t, d.launcher(), append(flags, "--datadir="+path+"/data", "--loose-innodb-log-file-size=32M")...)
	t.Cleanup(d.free) // a server may not stop without room
	return d, "root@tcp(" + d.server.Addr + ")/shop"
}

func (d disk) fill() { d.run("! cat /dev/zero >>" + d.path + "/filler") }
func (d disk) free() { d.run("rm -f " + d.path + "/filler") }

func awaitReadiness(t *testing.T, want bool, nodes ...*node) time.Duration {
	t.Helper()
	start := time.Now()
	for _, n := range nodes {
		testdb.Eventually(t, fmt.Sprint("the node's readiness is ", want), func() bool { return isReady(n.Client) == want })
	}
	return time.Since(start)
}

// TestFullDisk leaves no room for the tables to grow: first in an idle shop, and then in a sale.
func TestFullDisk(t *testing.T) {
	overlap(t)
	if !canMakeNamespaces(t) {
		return
	}
	d, dsn := startOnDisk(t, "--skip-log-bin")
	d.server.MayAbort = true
	f := directFleet(t, dsn, 2).withProviders().open()

	// This node gets no order, and so no refusal, to learn from.
	d.fill()
	idle := f.nodes[0]
	idle.Stop()
	f.start(idle)
	testdb.Eventually(t, "an idle node finds the disk full", func() bool {
		return !isReady(idle.Client) && strings.Contains(idle.Output(), "disk is full")
	})
	for end := time.Now().Add(scale(time.Second, 35*time.Second)); time.Now().Before(end); time.Sleep(200 * time.Millisecond) {
		if isReady(idle.Client) {
			t.Fatal("an idle node is ready, though the disk is still full")
		}
	}
	d.free()
	within(t, 2*time.Second, "an idle node is ready once the disk has room", awaitReadiness(t, true, idle))

	stop := f.midSale()
	var recoveries []time.Duration
	for range scale(1, 3) {
		failures := d.server.Failures.Load()
		d.fill()
		var filling sync.WaitGroup
		var full atomic.Bool
		t.Cleanup(filling.Wait)
		for _, n := range f.nodes {
			filling.Go(func() { f.useUpRoom(n, &full) })
		}
		awaitReadiness(t, false, f.nodes...)
		time.Sleep(scale(time.Second, 3*time.Second))
		full.Store(true)
		d.free()
		start := time.Now()
		f.sell(hot, f.nodes...)
		awaitReadiness(t, true, f.nodes...)
		if d.server.Failures.Load() == failures {
			recoveries = append(recoveries, time.Since(start))
		} else {
			t.Log("the server aborted, as InnoDB does if a rollback finds no room, and was started again")
		}
		filling.Wait()
	}
	if len(recoveries) > 0 {
		within(t, othersBound, "all sell and are ready once a full disk has room", recoveries...)
	}
	stop()
	if f.retried.Load() == 0 {
		t.Error("the full disk failed no request")
	}
	f.verify()
}

// useUpRoom places large orders, since the tables' files have grown ahead of their rows.
func (f *fleet) useUpRoom(n *node, enough *atomic.Bool) {
	order := shoptest.Cart("verbose", hot)
	order.Metadata = api.Metadata{"note": strings.Repeat("x", 4000)}
	for !enough.Load() && f.t.Context().Err() == nil {
		f.place("", order, via(n))
	}
}

// TestFullDiskUnderTheBinaryLog is the case in which the server refuses nothing. Its commits wait, and it looks for room once a minute.
func TestFullDiskUnderTheBinaryLog(t *testing.T) {
	if !*long {
		t.Log("NOT tested: the server waits a minute for room, so this belongs to `make chaos`")
		return
	}
	canMakeNamespaces(t)
	d, dsn := startOnDisk(t, "--log-bin=binlog", "--server-id=1", "--binlog-format=ROW", "--max-connections=500")
	f := startDirect(t, dsn, 2)
	stop := f.midSale()
	d.fill()
	within(t, 10*time.Second, "/readyz fails once the binary log has no room", awaitReadiness(t, false, f.nodes...))
	d.free()
	start := time.Now()
	f.sell(hot, f.nodes...)
	awaitReadiness(t, true, f.nodes...)
	within(t, 65*time.Second, "all sell and are ready once the binary log has room", time.Since(start))
	stop()
	f.verify()
}
