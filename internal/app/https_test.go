package app_test

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/letsencrypt/pebble/v2/ca"
	"github.com/letsencrypt/pebble/v2/db"
	"github.com/letsencrypt/pebble/v2/va"
	"github.com/letsencrypt/pebble/v2/wfe"
	"github.com/miekg/dns"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

const domain = "shop.test"

func TestMain(m *testing.M) {
	_ = os.Setenv("PEBBLE_VA_NOSLEEP", "1")
	testdb.Main(m)
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// refuser is a port that hangs up on everybody.
func refuser(t *testing.T) net.Listener {
	t.Helper()
	listener := listen(t)
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			_ = c.Close()
		}
	}()
	return listener
}

// An authority is Pebble, for which every name leads to loopback.
type authority struct {
	directory, rootFile string
	issuer              *x509.CertPool
	calls, issued       atomic.Int64
}

// newAuthority sends its challenges to the ports of secure and plain.
func newAuthority(t *testing.T, secure, plain net.Listener, life time.Duration) *authority {
	t.Helper()
	resolver := &dns.Server{Listener: listen(t), Handler: dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		if q := query.Question[0]; q.Qtype == dns.TypeA {
			reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: q.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.IPv4(127, 0, 0, 1)}}
		}
		_ = w.WriteMsg(reply)
	})}
	go func() { _ = resolver.ActivateAndServe() }()

	quiet, memory := log.New(io.Discard, "", 0), db.NewMemoryStore()
	signer := ca.New(quiet, memory, "", "ecdsa", 0, 1, map[string]ca.Profile{"default": {ValidityPeriod: uint64(life.Seconds())}})
	validator := va.New(quiet, plain.Addr().(*net.TCPAddr).Port, secure.Addr().(*net.TCPAddr).Port, false, resolver.Listener.Addr().String(), memory)
	front := wfe.New(quiet, memory, validator, signer, []string{"pebble.test"}, false, false, 1, 1)
	handler := front.Handler()

	a := &authority{rootFile: filepath.Join(t.TempDir(), "root.pem"), issuer: x509.NewCertPool()}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.calls.Add(1)
		handler.ServeHTTP(w, r)
		if w.Header().Get("Content-Type") == "application/pem-certificate-chain; charset=utf-8" {
			a.issued.Add(1)
		}
	}))
	t.Cleanup(server.Close)
	a.directory = server.URL + wfe.DirectoryPath
	a.issuer.AddCert(signer.GetRootCert(0).Cert)
	must(t, os.WriteFile(a.rootFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return a
}

func (a *authority) start(t *testing.T, dsn string, secure, plain net.Listener) (node *app.App, stop func()) {
	t.Helper()
	config := app.DefaultConfig(dsn)
	config.HTTPS = app.HTTPSFlags{Domain: []string{"Shop.Test"}, ACMEDirectory: a.directory, ACMERoot: a.rootFile}
	node, err := app.New(t.Context(), config)
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- node.ServeTLS(ctx, secure, plain) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must(t, errors.Join(<-served, node.Close()))
	})
	t.Cleanup(stop)
	return node, stop
}

// serial gives the number of the certificate that a node serves for name, or "".
func serial(node net.Listener, name string) string {
	c, err := tls.Dial("tcp", node.Addr().String(), &tls.Config{ServerName: name, InsecureSkipVerify: true})
	if err != nil {
		return ""
	}
	defer c.Close()
	return c.ConnectionState().PeerCertificates[0].SerialNumber.String()
}

func awaitSerial(t *testing.T, node net.Listener, other string) (got string) {
	t.Helper()
	testdb.Eventually(t, "a new certificate is served", func() bool {
		got = serial(node, domain)
		return got != "" && got != other
	})
	return got
}

func TestNodesShareOneCertificate(t *testing.T) {
	t.Parallel()
	dsn, first, second, restarted := testdb.DSN(t), listen(t), listen(t), listen(t)
	a := newAuthority(t, second, refuser(t), time.Hour)
	_, stopFirst := a.start(t, dsn, first, nil)
	_, stopSecond := a.start(t, dsn, second, nil)
	issued := awaitSerial(t, first, "")
	if got := awaitSerial(t, second, ""); got != issued {
		t.Errorf("two nodes serve the certificates %s and %s", issued, got)
	}
	stopFirst()
	stopSecond()
	calls := a.calls.Load()
	a.start(t, dsn, restarted, nil)
	if got := awaitSerial(t, restarted, ""); got != issued || serial(restarted, "other.test") != "" || serial(restarted, "") != "" {
		t.Errorf("after a restart the certificate is %s, not %s, or another name has one", got, issued)
	}
	if a.calls.Load() != calls || a.issued.Load() != 1 {
		t.Errorf("%d certificates were issued, and the restart called the authority %d times", a.issued.Load(), a.calls.Load()-calls)
	}
}

func TestACertificateIsRenewed(t *testing.T) {
	t.Parallel()
	secure := listen(t)
	node, _ := newAuthority(t, secure, refuser(t), 9*time.Second).start(t, testdb.DSN(t), secure, nil)
	stored := func() string {
		return testdb.Value[string](t, node.DB, "SELECT COALESCE(MAX(content), '') FROM certificate WHERE name = ?", domain)
	}
	first, before := awaitSerial(t, secure, ""), stored()
	awaitSerial(t, secure, first)
	if stored() == before {
		t.Error("the renewed certificate was not stored")
	}
}

func TestAWholeShopOverHTTPS(t *testing.T) {
	t.Parallel()
	secure, plain := listen(t), listen(t)
	a := newAuthority(t, refuser(t), plain, time.Hour) // so only the challenge over plain HTTP can pass
	node, _ := a.start(t, testdb.DSN(t), secure, plain)
	awaitSerial(t, secure, "")
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{
		Jar:           jar,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{RootCAs: a.issuer},
			DialContext: func(_ context.Context, _, addr string) (net.Conn, error) {
				return net.Dial("tcp", map[string]net.Listener{domain + ":443": secure, domain + ":80": plain}[addr].Addr().String())
			},
		},
	}
	defer browser.CloseIdleConnections()
	post := func(url, form string) (reply http.Response, text string) {
		t.Helper()
		response, err := browser.Post(url, "application/x-www-form-urlencoded", strings.NewReader(form))
		must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		must(t, err)
		return *response, string(body)
	}
	const path = "/api/v1/products/a%2Fb?c=d"
	if got, _ := post("http://"+domain+path, ""); got.StatusCode != http.StatusPermanentRedirect || got.Header.Get("Location") != "https://"+domain+path {
		t.Errorf("plain HTTP got %d, to %q", got.StatusCode, got.Header.Get("Location"))
	}
	link, err := node.FirstAdminLink(t.Context())
	must(t, err)
	form := "name=Owner&time_zone=UTC&key=" + rand.Text() + "&link=" + link
	if got, _ := post("https://"+domain+"/admin/sign-in", form); got.ProtoMajor != 2 || len(got.Cookies()) == 0 || !got.Cookies()[0].Secure {
		t.Errorf("signing in got %s %d with the cookies %v", got.Proto, got.StatusCode, got.Cookies())
	}
	if _, text := post("https://"+domain+"/admin/access/link", ""); !strings.Contains(text, "https://"+domain+"/admin/sign-in") {
		t.Errorf("no link has the shop's address in %s", text)
	}
}

func TestFailuresAreExplained(t *testing.T) {
	t.Parallel()
	a := newAuthority(t, refuser(t), refuser(t), time.Hour)
	flags := []string{"--dsn", testdb.DSN(t), "--domain", domain, "--acme-directory", a.directory, "--acme-root", a.rootFile}
	taken := shoptest.Run(t, append([]string{"serve", "--addr=127.0.0.1:0", "--http-addr", listen(t).Addr().String()}, flags...)...)
	if taken.Code == 0 || !strings.Contains(taken.Stderr, "another address with --http-addr") {
		t.Errorf("a port that is taken gave %+v", taken)
	}
	shop := shoptest.Serve(t, append(flags, "--http-addr=127.0.0.1:0")...)
	testdb.Eventually(t, "the failure is logged", func() bool { return strings.Contains(shop.Output(), "no certificate, so HTTPS fails") })
	for _, want := range []string{"serving at https://shop.test\n", "https://shop.test/admin/sign-in", "challenge=http-01 reason=", "retry_in=5m"} {
		if !strings.Contains(shop.Output(), want) {
			t.Errorf("the output lacks %q", want)
		}
	}
}
