package app

import (
	"context"
	"net"
	"sync/atomic"
	"time"
)

// A conn is a client's connection. HTTP/1 has one request on it at a time, so it
// also carries that request's state, and a request allocates none.
type conn struct {
	net.Conn
	gate *gate

	connections, requests, bodyBytes atomic.Int64 // its shares of the gate's budgets

	request atomic.Uint64 // the present request's number
	// waitingSince is a clock time while the node waits for the client, and otherwise zero.
	waitingSince atomic.Int64
	replying     atomic.Bool
	stalled      int64 // time that the present request has waited for its client so far
}

type connKey struct{}

// connOf gives the connection of a request's context, or nil.
func connOf(ctx context.Context) *conn {
	c, _ := ctx.Value(connKey{}).(*conn)
	return c
}

func (c *conn) waited() time.Duration {
	if since := c.waitingSince.Load(); since != 0 {
		return time.Duration(clock() - since)
	}
	return 0
}

// await runs a read or a write that is only as quick as the client. The waits
// of one request add up, so that a trickle of bytes buys no time.
func (c *conn) await(transfer func([]byte) (int, error), p []byte) (int, error) {
	since := clock() - c.stalled
	c.waitingSince.Store(since)
	n, err := transfer(p)
	c.stalled = clock() - since
	c.waitingSince.Store(0)
	return n, err
}

func (c *conn) Read(p []byte) (int, error) { return c.await(c.Conn.Read, p) }

func (c *conn) Write(p []byte) (int, error) {
	c.replying.Store(true)
	defer c.replying.Store(false)
	return c.await(c.Conn.Write, p)
}

// CloseWrite lets the server deliver a refusal to a client that is still sending.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

// Close frees the connection's shares at once, for whoever evicted it.
func (c *conn) Close() error {
	g := c.gate
	g.mu.Lock()
	delete(g.conns, c)
	g.mu.Unlock()
	g.connections.release(c)
	g.requests.release(c)
	g.bodyBytes.release(c)
	return c.Conn.Close()
}

// enrol takes in as many connections as the gate allows, and a few to spare.
func (g *gate) enrol(raw net.Conn) *conn {
	c := &conn{Conn: raw, gate: g}
	// With the spares taken too, newcomers wait in the kernel's queue.
	for !g.take(&g.connections, c, 1) && g.open() >= g.connections.limit+spareConnections && !g.draining.Load() {
		time.Sleep(time.Millisecond)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.conns[c] = struct{}{}
	return c
}
