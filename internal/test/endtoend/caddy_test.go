package endtoend

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shop/shop/internal/test/testdb"
)

// startCaddy runs the shipped Caddyfile in front of node, on loopback and without TLS.
func startCaddy(t *testing.T, node string) (site, logFile string) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	shipped, err := os.ReadFile("../../../deploy/Caddyfile")
	check(err)
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(err)
	check(free.Close())
	site, folder := "http://"+free.Addr().String(), t.TempDir()
	config := strings.NewReplacer("\n{\n", "\n{\nadmin off\n", "shop.example.com {", site+" {\nbind 127.0.0.1", "127.0.0.1:8080", node).Replace(string(shipped))
	check(os.WriteFile(filepath.Join(folder, "Caddyfile"), []byte(config), 0o600))
	log, err := os.Create(filepath.Join(folder, "log"))
	check(err)
	cmd := exec.CommandContext(t.Context(), "caddy", "run")
	cmd.Dir, cmd.Stderr, cmd.Env = folder, log, []string{"HOME=" + folder}
	check(cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Wait(), log.Close() })
	testdb.Eventually(t, "Caddy listens", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", free.Addr().String())
		return err == nil && conn.Close() == nil
	})
	return site, log.Name()
}

func TestTheShippedCaddyfile(t *testing.T) {
	t.Parallel()
	const buyer = "14155550100"
	var calls, failedProbes atomic.Int64
	var unready, broken atomic.Bool
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/readyz" && unready.Load():
			failedProbes.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == "/readyz":
		default:
			if calls.Add(1); broken.Load() {
				panic(http.ErrAbortHandler)
			}
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("Retry-After", "7")
			http.Error(w, "the shop's answer to "+string(body), http.StatusServiceUnavailable)
		}
	}))
	defer node.Close()
	site, logFile := startCaddy(t, node.Listener.Addr().String())
	expect := func(when string, status int, retryAfter, text string) {
		t.Helper()
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, site+"/"+buyer+"?phone="+buyer, strings.NewReader("an order"))
		request.Header.Set("Referer", site+"/admin/orders?q="+buyer)
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		if reply.StatusCode != status || strings.Join(reply.Header.Values("Retry-After"), ",") != retryAfter || !strings.Contains(string(body), text) {
			t.Errorf("%s: got %d %v %s", when, reply.StatusCode, reply.Header, body)
		}
	}
	expect("ready", http.StatusServiceUnavailable, "7", "the shop's answer to an order")
	broken.Store(true)
	expect("hanging up", http.StatusBadGateway, "", "did not answer")
	broken.Store(false)
	unready.Store(true)
	testdb.Eventually(t, "Caddy has noticed", func() bool { return failedProbes.Load() > 1 })
	expect("not ready", http.StatusServiceUnavailable, "7", "the shop's answer to an order")
	node.Close()
	expect("down", http.StatusServiceUnavailable, "1", "")
	if log, _ := os.ReadFile(logFile); strings.Contains(string(log), buyer) || !strings.Contains(string(log), "http.log.error") || calls.Load() != 3 {
		t.Errorf("the node got %d of 3 calls, and the log is:\n%s", calls.Load(), log)
	}
}
