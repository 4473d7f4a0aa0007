package chaos

import (
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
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
	placing, stepping bool // the open transaction has written orders in this way
}

func newLink(t *testing.T, socket string, watch watcher) *link {
	t.Helper()
	tap, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	var relays sync.WaitGroup
	relays.Go(func() {
		for client, err := tap.Accept(); err == nil; client, err = tap.Accept() {
			relays.Go(func() { relay(client, socket, watch) })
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

func relay(client net.Conn, socket string, watch watcher) {
	defer client.Close()
	server, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(client, server)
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
		if _, err := server.Write(slices.Concat(header[:], payload)); err != nil {
			return
		}
	}
}

func (s *session) see(statement string, watch watcher) string {
	s.placing = s.placing || strings.Contains(statement, "INSERT INTO orders")
	s.stepping = s.stepping || strings.Contains(statement, "UPDATE orders")
	sent := watch(s, statement)
	if isCommit(statement) || statement == "ROLLBACK" {
		*s = session{}
	}
	return sent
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
