package admin_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/shop/shop/internal/test/testdb"
)

func TestRetryingSaysWhenNothingWasSent(t *testing.T) {
	t.Parallel()
	node := start(t)
	addFailedMessage(t, node, "no reply")
	addFailedMessage(t, node, "no reply")
	testdb.Exec(t, node.DB, "UPDATE outbox SET state = 'unknown'")
	c, retry := signedIn(t, node), "/admin/messages/retry"
	c.post(retry, c.get("/admin/messages").form(retry)).want(http.StatusOK, "Nothing was sent", "may have arrived")

	testdb.Exec(t, node.DB, "UPDATE outbox SET life = 1") // as a refund does, while the page is open
	id := testdb.Value[string](t, node.DB, "SELECT MIN(id) FROM outbox")
	c.post(retry, url.Values{"id": {id}}).want(http.StatusOK, "Nothing was sent: what you chose is out of date")
	if n := testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM outbox WHERE state = 'unknown'"); n != 2 {
		t.Errorf("%d of 2 messages stayed as they were", n)
	}
}

func TestABacklogShowsWithItsCause(t *testing.T) {
	t.Parallel()
	node := start(t)
	c := signedIn(t, node)
	if _, err := node.Feed.Reader(t.Context(), "webhook"); err != nil || c.get("/admin").has("Webhooks:") {
		t.Fatalf("a reader that has caught up is shown (%v)", err)
	}
	node.AddProduct("A", 1)
	if err := node.Feed.Publish(t.Context()); err != nil {
		t.Fatal(err)
	}
	testdb.Exec(t, node.DB, "UPDATE event SET created_at = NOW(6) - INTERVAL 3 HOUR")
	testdb.Exec(t, node.DB, "UPDATE event_reader SET problem = 'answered HTTP 503'")
	for _, path := range []string{"/admin", "/admin/messages"} {
		c.get(path).want(http.StatusOK, "Webhooks:", "1 event behind, the oldest from 3h", "answered HTTP 503")
	}
	signedInBrowser(t, node, "backlog").Check("dashboard-backlog")
}
