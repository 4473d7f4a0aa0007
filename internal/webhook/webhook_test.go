package webhook

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/shop/shop/internal/outbox"
)

func secret(letter string, size int) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, size)))
}

func TestEachSecretVerifiesTheRequest(t *testing.T) {
	requests, bodies := make(chan *http.Request, 1), make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- r
		bodies <- body
	}))
	defer server.Close()
	endpoint, err := NewEndpoint(strings.Replace(server.URL, "//", "//shop:word@", 1)+"/hook?a=b", []string{secret("a", 24), secret("b", 32)})
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := Event[map[string]string]{
		Type: "product.low_stock", Timestamp: time.Date(2030, 1, 2, 3, 0, 0, 0, time.UTC), Version: 7, Data: map[string]string{"sku": `é"`},
	}.encode("")
	if err != nil {
		t.Fatal(err)
	}
	message := outbox.Message{ID: outbox.NewID(), Body: encoded}
	if err := endpoint.Send(t.Context(), message); err != nil {
		t.Fatal(err)
	}
	request, body := <-requests, <-bodies
	if want := `{"type":"product.low_stock","timestamp":"2030-01-02T03:00:00Z","version":7,"data":{"sku":"é\""}}`; string(body) != want {
		t.Errorf("body %s", body)
	}
	if _, password, _ := request.BasicAuth(); password != "word" || request.RequestURI != "/hook?a=b" || request.Header.Get("webhook-id") != message.ID {
		t.Errorf("request for %s with %v", request.RequestURI, request.Header)
	}
	for key, valid := range map[string]bool{secret("a", 24): true, secret("b", 32): true, secret("c", 32): false} {
		verifier, _ := standardwebhooks.NewWebhook(key)
		if err := verifier.Verify(body, request.Header); (err == nil) != valid {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestBadConfigurationIsRefusedWithoutQuotingIt(t *testing.T) {
	for _, c := range []struct {
		url     string
		secrets []string
		want    string
	}{
		{"http://127.0.0.1/hunter2", nil, "needs a secret"},
		{"http://127.0.0.1/", []string{"hunter2"}, "whsec_"},
		{"http://127.0.0.1/", []string{secret("a", 23)}, "24 random bytes"},
		{"127.0.0.1/hunter2", []string{secret("a", 24)}, "https://"},
		{"ftp://127.0.0.1/hunter2", []string{secret("a", 24)}, "https://"},
		{"http://a:hunter2@%/", []string{secret("a", 24)}, "https://"},
	} {
		if _, err := NewEndpoint(c.url, c.secrets); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
