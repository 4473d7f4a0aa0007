package chaos

import (
	"context"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
)

// A link is one node's way to the database: through toxiproxy, which breaks the
// network, and then through a tap, which reads statements and so can choose the moment.
type link struct {
	proxy *toxiproxy.Proxy
}

// A watcher sees each statement before the server does, and returns the one to send in its place.
type watcher func(s *session, statement string) string

// A session is what a tap remembers of one connection.
type session struct {
	placing, stepping bool     // the open transaction has written orders in this way
	transaction       []string // the names of the open transaction's earlier statements, from BEGIN on
	cut               *cut     // a watcher sets it to end the connection at this statement
}

// newLink leads to a server's socket, or to its host and port.
func newLink(t *testing.T, server string, watch watcher) *link {
	t.Helper()
	tap, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	var relays sync.WaitGroup
	relays.Go(func() {
		for client, err := tap.Accept(); err == nil; client, err = tap.Accept() {
			relays.Go(func() { relay(client, server, watch) })
		}
	})
	api := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	proxy := toxiproxy.NewProxy(api, "database", "127.0.0.1:0", tap.Addr().String())
	must(t, proxy.Start())
	t.Cleanup(func() {
		proxy.Stop()
		must(t, tap.Close())
	})
	return &link{proxy}
}

func relay(client net.Conn, address string, watch watcher) {
	defer client.Close()
	network := "tcp"
	if filepath.IsAbs(address) {
		network = "unix"
	}
	server, err := net.Dial(network, address)
	if err != nil {
		return
	}
	defer server.Close()
	replies := &replyWriter{client: client}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = io.Copy(replies, server)
		_ = client.Close()
	}()
	for s := new(session); ; {
		// A packet is three bytes of length, a sequence number, and a payload. A command starts a sequence.
		const query = 3
		var header [4]byte
		if _, err := io.ReadFull(client, header[:]); err != nil {
			return
		}
		payload := make([]byte, int(header[0])|int(header[1])<<8|int(header[2])<<16)
		if _, err := io.ReadFull(client, payload); err != nil {
			return
		}
		if header[3] == 0 && len(payload) > 0 && payload[0] == query {
			payload = append(payload[:1], s.see(string(payload[1:]), watch)...)
			header = [4]byte{byte(len(payload)), byte(len(payload) >> 8), byte(len(payload) >> 16)}
		}
		packet := slices.Concat(header[:], payload)
		if s.cut != nil {
			replies.muted.Store(true)
			s.cut.carryOut(func() { _ = client.Close() }, func() bool {
				_, _ = server.Write(slices.Concat(packet, quit))
				<-ended
				return replies.dropped.Load()
			})
			return
		}
		if _, err := server.Write(packet); err != nil {
			return
		}
	}
}

// quit has the server hang up once it has run and answered all that came before.
var quit = []byte{1, 0, 0, 0, 1}

// A replyWriter passes on the server's replies until it is muted.
type replyWriter struct {
	client         net.Conn
	muted, dropped atomic.Bool
}

func (w *replyWriter) Write(p []byte) (int, error) {
	if w.muted.Load() {
		w.dropped.Store(true)
		return len(p), nil
	}
	return w.client.Write(p)
}

func (s *session) see(statement string, watch watcher) string {
	s.placing = s.placing || strings.Contains(statement, "INSERT INTO orders")
	s.stepping = s.stepping || strings.Contains(statement, "UPDATE orders")
	if strings.HasPrefix(statement, "BEGIN") || strings.HasPrefix(statement, "START TRANSACTION") {
		s.transaction = []string{"BEGIN"}
	}
	sent := watch(s, statement)
	if isCommit(statement) || statement == "ROLLBACK" {
		*s = session{cut: s.cut}
	} else if s.transaction != nil {
		s.transaction = append(s.transaction, queryNames(statement)...)
	}
	return sent
}

// queryNames lists sqlc's names for the statements of a packet.
func queryNames(statement string) (names []string) {
	for _, rest := range strings.Split(statement, "-- name: ")[1:] {
		name, _, _ := strings.Cut(rest, " ")
		names = append(names, name)
	}
	return slices.Compact(names)
}

func isCommit(statement string) bool { return strings.HasSuffix(statement, "COMMIT") }

// A toxic is a way to break a link. Downstream is from the database to the node.
type toxic struct{ kind, stream, attributes string }

var (
	cutReplies   = toxic{"reset_peer", "downstream", `{}`}
	loseReplies  = toxic{"timeout", "downstream", `{}`}
	loseRequests = toxic{"timeout", "upstream", `{}`}
	delayReplies = toxic{"latency", "downstream", `{"latency": 300, "jitter": 200}`}
)

func (l *link) breakLink(x toxic) error {
	_, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(
		fmt.Sprintf(`{"type": %q, "stream": %q, "attributes": %s}`, x.kind, x.stream, x.attributes)))
	return err
}

func (l *link) repair() { l.proxy.Toxics.ResetToxics(context.Background()) }
