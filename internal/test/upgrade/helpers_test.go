package upgrade

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/shop/shop/internal/test/shoptest"
)

func TestMain(m *testing.M) { shoptest.Main(m) }

const recordingFile = "testdata/released.json"

// A recording is what the released shop said of the data in the dump.
type recording struct {
	Exchanges  []exchange
	Orders     map[string]string  // ids, by a name for their state
	Browsers   map[string]browser // by who uses them
	Messages   map[string]string  // the bodies of queued webhooks and texts, by id
	Pages      map[string]string  // paths, by what they show
	Picture    []byte
	LeaseToken int64
}

// An exchange is a call that changes nothing, and its reply.
type exchange struct {
	Method, Path     string
	Token, Key, Body string `json:",omitempty"`
	Status           int
	Replayed         bool `json:",omitzero"`
	Reply            jsontext.Value
}

// send gives the exchange with a node's reply in it.
func (e exchange) send(node *shoptest.Process) exchange {
	client := *node.Client
	if e.Token != "" {
		client.Token = e.Token
	}
	reply := client.Do(shoptest.Call{Method: e.Method, Path: e.Path, Key: e.Key, Body: e.Body})
	e.Status, e.Reply, e.Replayed = reply.Status, reply.Body, reply.Header.Get("Idempotent-Replayed") == "true"
	return e
}

// A browser is its cookies.
type browser map[string]string

type page struct {
	status         int
	location, text string
}

func (b browser) get(t *testing.T, node *shoptest.Process, path string) page {
	t.Helper()
	return b.send(t, http.MethodGet, node.URL+path, "", "")
}

func (b browser) post(t *testing.T, node *shoptest.Process, path string, form url.Values) page {
	t.Helper()
	return b.send(t, http.MethodPost, node.URL+path, "application/x-www-form-urlencoded", form.Encode())
}

func (b browser) checkOut(t *testing.T, node *shoptest.Process, key, sku string) page {
	t.Helper()
	return b.post(t, node, "/checkout", url.Values{
		"total": {fmt.Sprint(node.Product(sku).Price)},
		"key":   {key}, "sku": {sku}, "quantity": {"1"}, "name": {"Test Buyer"}, "address": {"1 Test Street\nTest Town"}, "email": {"buyer@example.com"},
	})
}

func (b browser) send(t *testing.T, method, address, contentType, body string) page {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", contentType)
	for name, value := range b {
		request.AddCookie(&http.Cookie{Name: name, Value: value})
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	for _, cookie := range response.Cookies() {
		b[cookie.Name] = cookie.Value
	}
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return page{response.StatusCode, response.Header.Get("Location"), string(text)}
}

// A receiver keeps the webhooks and texts that are posted to it.
type receiver struct {
	flags  []string // that send a node's messages here
	bodies sync.Map // by id
}

func newReceiver(t *testing.T, answer func(body string) (status int)) *receiver {
	t.Helper()
	r := new(receiver)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if body, err := io.ReadAll(request.Body); err == nil {
			r.bodies.Store(request.Header.Get("Webhook-Id"), string(body))
			w.WriteHeader(answer(string(body)))
		}
	}))
	t.Cleanup(server.Close)
	secret := "whsec_" + strings.Repeat("test", 8)
	r.flags = []string{
		"--webhook-url=" + server.URL, "--webhook-secret=" + secret,
		"--sms-provider=http", "--sms-url=" + server.URL, "--sms-secret=" + secret, "--sms-countries=*",
	}
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
