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
