// Package endtoend tests stock, SMS and webhooks through whole shops, most of them real processes.
package endtoend

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { shoptest.Main(m) }

const (
	phone  = "+14155550100"
	secret = "whsec_bm90LWEtcmVhbC1zZWNyZXQtanVzdC1mb3ItdGVzdHM="
)

// A post is a webhook, or a text for the gateway.
type post struct {
	ID   string `json:"-"`
	Body string `json:"-"`

	Type             string         `json:"type"`
	Version          int64          `json:"version"`
	PaymentReference string         `json:"payment_reference"`
	Data             jsontext.Value `json:"data"`

	Phone string `json:"phone"`
	Kind  string `json:"kind"`
	Text  string `json:"text"`
}

func (p post) order() (o api.Order) {
	_ = json.Unmarshal(p.Data, &o) // the zero order fails the test's own check
	return o
}

// A receiver keeps the posts that the standard's library verifies, and fails the test on any other.
type receiver struct {
	URL   string
	mu    sync.Mutex
	posts []post
}

// A behaviour is how a receiver treats a post. It calls take if the post counts as arrived.
type behaviour func(w http.ResponseWriter, r *http.Request, take func())

func acceptAtOnce(_ http.ResponseWriter, _ *http.Request, take func()) { take() }

func newReceiver(t *testing.T, treat behaviour) *receiver {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		t.Fatal(err)
	}
	rc := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the sender was killed
		}
		p := post{ID: r.Header.Get("webhook-id"), Body: string(body)}
		if err := verifier.Verify(body, r.Header); err != nil {
			t.Errorf("%s: %v", body, err)
		} else if err := json.Unmarshal(body, &p); err != nil {
			t.Errorf("%s: %v", body, err)
		}
		treat(w, r, func() {
			rc.mu.Lock()
			defer rc.mu.Unlock()
			rc.posts = append(rc.posts, p)
		})
	}))
	t.Cleanup(server.Close)
	rc.URL = server.URL
	return rc
}

func (rc *receiver) all() []post {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	return slices.Clone(rc.posts)
}

func (rc *receiver) matching(wanted func(post) bool) []post {
	return slices.DeleteFunc(rc.all(), func(p post) bool { return !wanted(p) })
}

func (rc *receiver) ofType(kind string) []post {
	return rc.matching(func(p post) bool { return p.Type == kind })
}

func (rc *receiver) texts() []post { return rc.matching(func(p post) bool { return p.Text != "" }) }

// flags sends both webhooks and texts to the receiver.
func (rc *receiver) flags(dsn string) []string {
	return []string{
		"--dsn", dsn, "--webhook-url", rc.URL + "/webhooks", "--webhook-secret", secret,
		"--sms-provider=http", "--sms-url", rc.URL + "/sms", "--sms-secret", secret, "--sms-countries=US",
	}
}

func count(t *testing.T, db *store.DB, from string) int {
	t.Helper()
	return testdb.Value[int](t, db, "SELECT COUNT(*) FROM "+from)
}

func orderWithPhone() api.NewOrder {
	cart := shoptest.Cart("ada", "A")
	cart.Phone = phone
	return cart
}

func place(t *testing.T, c *shoptest.Client) string {
	t.Helper()
	return shoptest.Must[api.Order](t, c.Place("", orderWithPhone()), http.StatusCreated).ID
}

func step(t *testing.T, c *shoptest.Client, id, name string, body any) shoptest.Reply {
	t.Helper()
	reply := c.Step("", id, name, body)
	shoptest.Must[api.Order](t, reply, http.StatusOK)
	return reply
}

func askForCode(c *shoptest.Client, strategy, phone string) shoptest.Reply {
	return c.Do(shoptest.Call{Method: "POST", Path: "/sms/codes?strategy=" + strategy, Body: api.CodeRequest{Phone: phone}})
}

func verify(c *shoptest.Client, phone, code string) shoptest.Reply {
	return c.Do(shoptest.Call{Method: "POST", Path: "/sms/codes/verify", Body: api.CodeAttempt{Phone: phone, Code: code}})
}

func messages(c *shoptest.Client, query string) shoptest.Reply {
	return c.Do(shoptest.Call{Method: "GET", Path: "/sms/messages?" + query})
}
