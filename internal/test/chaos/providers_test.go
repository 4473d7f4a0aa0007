package chaos

import (
	"encoding/base64"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/test/fakestripe"
	"github.com/shop/shop/internal/test/smtptest"
)

// providers are all that a shop calls, on loopback. Each keeps what it got, and the cutter stands in front of each.
type providers struct {
	t      *testing.T
	cutter *cutter
	stripe *fakestripe.Server
	mail   *smtptest.Server

	stripeURL, gatewayURL, receiverURL string
	refuseWebhooks                     atomic.Bool

	mu       sync.Mutex
	texts    []text
	webhooks map[string][]digest // by id
}

// A text is what the SMS gateway is sent.
type text struct {
	ID    string `json:"id"`
	Phone string `json:"phone"`
	Text  string `json:"text"`
}

func startProviders(t *testing.T, nodes []*node) *providers {
	t.Helper()
	p := &providers{t: t, cutter: newCutter(), stripe: fakestripe.StartUnvalidated(t), mail: smtptest.New(t, smtptest.Plain), webhooks: map[string][]digest{}}
	serve := func(work string, handler http.Handler) string {
		server := httptest.NewServer(p.cutter.guard(work, handler))
		t.Cleanup(server.Close)
		return server.URL
	}
	p.stripeURL = serve(stripeCalls, proxyTo(t, func() string { return p.stripe.URL }))
	p.gatewayURL = serve(textCalls, http.HandlerFunc(p.takeText))
	p.receiverURL = serve(hookCalls, http.HandlerFunc(p.takeWebhook))
	p.mail.AtEach(p.cutter.atMailStage)
	var turn atomic.Int64
	p.stripe.SendWebhooks(serve(stripeHooks, proxyTo(t, func() string { return nodes[int(turn.Add(1))%len(nodes)].client.Load().URL })))
	return p
}

func proxyTo(t *testing.T, site func() string) http.Handler {
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	t.Cleanup(transport.CloseIdleConnections)
	return &httputil.ReverseProxy{Transport: transport, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: strings.TrimPrefix(site(), "http://")})
	}}
}

// flags are for one start of one node. They name its port, since Stripe and emails need the shop's address.
func (p *providers) flags() []string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(p.t, err)
	must(p.t, free.Close())
	secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte("a secret for the fault tests"))
	return []string{
		"--addr=" + free.Addr().String(), "--public-url=http://" + free.Addr().String(),
		"--stripe-key=" + fakestripe.Key, "--stripe-webhook-secret=" + fakestripe.WebhookSecret, "--stripe-url=" + p.stripeURL, "--stripe-rate=200",
		"--sms-provider=http", "--sms-url=" + p.gatewayURL, "--sms-secret=" + secret, "--sms-countries=US", "--sms-codes-per-day=1000000",
		"--smtp-url=" + p.mail.URL(), "--mail-from=shop@example.com",
		"--webhook-url=" + p.receiverURL, "--webhook-secret=" + secret,
	}
}

func (p *providers) takeText(_ http.ResponseWriter, r *http.Request) {
	var got text
	if err := json.UnmarshalRead(r.Body, &got); err != nil {
		p.t.Errorf("a text: %v", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.texts = append(p.texts, got)
}

func (p *providers) latestText(phone string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, got := range slices.Backward(p.texts) {
		if got.Phone == phone {
			return got.Text
		}
	}
	return ""
}

func (p *providers) takeWebhook(w http.ResponseWriter, r *http.Request) {
	if p.refuseWebhooks.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	var got event
	if err := json.UnmarshalRead(r.Body, &got); err != nil {
		p.t.Errorf("a webhook: %v", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	id := r.Header.Get("Webhook-Id")
	p.webhooks[id] = append(p.webhooks[id], got.digest())
}
