package app

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A limitedListener accepts as many connections as its limiter allows, and a few to spare.
type limitedListener struct {
	net.Listener
	limiter *limiter
}

func (l *limiter) limit(listener net.Listener) net.Listener { return limitedListener{listener, l} }

func (ll limitedListener) Accept() (net.Conn, error) {
	raw, err := ll.Listener.Accept()
	if err != nil {
		if !errors.Is(err, net.ErrClosed) {
			slog.Warn("connection not accepted", "error", err)
		}
		return nil, err
	}
	limitUnsent(raw)
	l := ll.limiter
	c := &conn{Conn: raw, limiter: l, slot: share{budget: &l.connections}}
	// With the spares taken too, newcomers wait in the kernel's queue.
	for !l.take(&c.slot, 1) && l.open() >= l.connections.limit+spareConnections && !l.draining.Load() {
		time.Sleep(time.Millisecond)
	}
	c.idleSince = uptime()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns[c] = struct{}{}
	return c, nil
}

// limitUnsent keeps the kernel from holding megabytes for each client that reads slowly. They would count as the node's memory.
func limitUnsent(c net.Conn) {
	const unsentBytes = 64 << 10
	if tcp, ok := c.(*net.TCPConn); ok {
		if socket, err := tcp.SyscallConn(); err == nil {
			_ = socket.Control(func(fd uintptr) {
				_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, unsentBytes)
			})
		}
	}
}

// A conn is a client's connection, below TLS if there is any.
type conn struct {
	net.Conn
	limiter *limiter
	slot    share // empty for a spare connection
	writing atomic.Bool

	mu        sync.Mutex
	requests  []*request // in progress: at most one under HTTP/1
	idleSince int64      // when the last of them ended
}

type connKey struct{}

func withConn(ctx context.Context, c net.Conn) context.Context {
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	return context.WithValue(ctx, connKey{}, c)
}

// begin notes a request, and reports whether the connection has no other that uses its slot.
func (c *conn) begin(r *request) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.usesConnSlot = !slices.ContainsFunc(c.requests, func(other *request) bool { return other.usesConnSlot })
	c.requests = append(c.requests, r)
	return r.usesConnSlot
}

func (c *conn) end(r *request) {
	r.release()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests = slices.DeleteFunc(c.requests, func(other *request) bool { return other == r })
	c.idleSince = uptime()
}

// waited is how long the client has kept the node waiting while it uses b.
func (c *conn) waited(b *budget) (longest time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.requests) == 0 && c.slot.uses(b) {
		return time.Duration(uptime() - c.idleSince)
	}
	for _, r := range c.requests {
		if c.slot.uses(b) || r.slot.uses(b) || r.publicSlot.uses(b) || r.bodyBytes.uses(b) {
			longest = max(longest, r.waited())
		}
	}
	return longest
}

// idle is how long the connection has had no request, and nothing left to send.
func (c *conn) idle() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.requests) > 0 || c.writing.Load() {
		return 0
	}
	return time.Duration(uptime() - c.idleSince)
}

// evict closes the connection, and frees at once the shares of requests that only wait for it.
// One that is at work keeps its shares until its handler notices and returns.
func (c *conn) evict() {
	c.mu.Lock()
	for _, r := range c.requests {
		if r.waited() > 0 {
			r.release()
		}
	}
	c.mu.Unlock()
	_ = c.Close()
}

// Write marks the connection as busy, because net/http sends the end of a reply after its handler has returned.
func (c *conn) Write(p []byte) (int, error) {
	c.writing.Store(true)
	defer c.writing.Store(false)
	return c.Conn.Write(p)
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

func (c *conn) Close() error {
	c.limiter.mu.Lock()
	delete(c.limiter.conns, c)
	c.limiter.mu.Unlock()
	c.slot.release()
	return c.Conn.Close()
}
