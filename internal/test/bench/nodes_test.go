package bench

import (
	"io"
	"net"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/shop/shop/internal/test/shoptest"
)

func nodeWorkloads() []workload {
	return []workload{
		{"nodes/hot", func(r *fixture) figures { return r.drive(r.hot(), r.serve(), r.serve(), r.serve()) }},
		{"nodes/carts", func(r *fixture) figures { return r.drive(r.carts(), r.serve(), r.serve(), r.serve()) }},
		{"nodes/one-far", (*fixture).oneFarNode},
	}
}

// oneFarNode puts one of three nodes a millisecond further from the database, and reports its share of the sales.
func (r *fixture) oneFarNode() figures {
	nodes := []*shoptest.Process{shoptest.Serve(r, "--dsn", r.delayedDSN(time.Millisecond)), r.serve(), r.serve()}
	each := shoptest.AtOnce(len(nodes), func(i int) figures {
		own := *r
		own.nonce += string(rune('a' + i))
		t := own.hot()
		t.connections = r.connections / len(nodes)
		return own.drive(t, nodes[i])
	})
	all := each[0] // with the far node's latency
	for _, f := range each[1:] {
		all.rate, all.errors = all.rate+f.rate, all.errors+f.errors
	}
	return all.with("far-share", each[0].rate/all.rate)
}

// delayedDSN reaches the database through a loopback relay that holds back each statement.
func (r *fixture) delayedDSN(delay time.Duration) string {
	config, err := mysql.ParseDSN(r.dsn)
	r.check(err)
	listener, err := new(net.ListenConfig).Listen(r.Context(), "tcp", "127.0.0.1:0")
	r.check(err)
	var relays sync.WaitGroup
	r.Cleanup(func() { _ = listener.Close(); relays.Wait() })
	network, address := config.Net, config.Addr
	relays.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			relays.Go(func() {
				defer client.Close()
				if server, err := net.Dial(network, address); err == nil {
					relays.Go(func() { _, _ = io.Copy(client, server); _ = client.Close() })
					_, _ = io.CopyBuffer(lateWriter{server, delay}, struct{ io.Reader }{client}, make([]byte, 1<<20))
					_ = server.Close()
				}
			})
		}
	})
	config.Net, config.Addr = "tcp", listener.Addr().String()
	return config.FormatDSN()
}

type lateWriter struct {
	to    io.Writer
	delay time.Duration
}

func (w lateWriter) Write(p []byte) (int, error) {
	time.Sleep(w.delay)
	return w.to.Write(p)
}
