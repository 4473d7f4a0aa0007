package upgrade

import (
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/smtptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestAReleasedOrdersNextStepIsEmailedAndNoSecretIsLogged(t *testing.T) {
	server := smtptest.New(t, smtptest.Plain)
	dsn, free := Load(t), httptest.NewServer(nil) // the public URL must be this node's, since the client goes by it
	free.Close()
	node := shoptest.Serve(t, "--dsn="+dsn, "--addr="+free.Listener.Addr().String(), "--public-url="+free.URL,
		"--log-level=debug", "--smtp-url="+server.URL(), "--mail-from=orders@shop.example")
	id := shoptest.Must[api.OrderList](t, node.Do(shoptest.Call{Method: "GET", Path: "/orders?status=paid"}), http.StatusOK).Items[0].ID
	shoptest.Must[api.Order](t, node.Do(shoptest.Call{Method: "PATCH", Path: "/orders/" + id, Body: `{"email": "new@example.com"}`}), http.StatusOK)
	server.At(smtptest.Sender, func() error {
		server.Mend()
		return smtptest.Refusal(451)
	})
	shoptest.Must[api.Order](t, node.Step("", id, "ship", nil), http.StatusOK)
	var link []string
	testdb.Eventually(t, "the shipment is told of", func() bool {
		for _, e := range server.Emails() {
			if e.To == "new@example.com" {
				link = regexp.MustCompile(`/orders/\w+/open\?key=(\w+)`).FindStringSubmatch(e.Text)
			} else if !strings.Contains(e.Subject, "expired") { // the dump's holds end now
				t.Fatalf("history was sent: %s", e.Subject)
			}
		}
		return link != nil
	})
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, node.URL+link[0], nil)
	if err != nil {
		t.Fatal(err)
	}
	jar, _ := cookiejar.New(nil) // never fails
	reply, err := (&http.Client{Jar: jar}).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = reply.Body.Close()
	node.Stop()
	log := node.Output()
	if reply.StatusCode != http.StatusOK || !strings.Contains(log, "SMTP 451") || !strings.Contains(log, "/orders/:id/open") {
		t.Fatalf("the link gave %d, and the log is:\n%s", reply.StatusCode, log)
	}
	for _, secret := range []string{smtptest.Password, link[1], "new@example.com"} {
		if strings.Contains(log, secret) {
			t.Errorf("the log has %s", secret)
		}
	}
}
