package upgrade

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestAReceiverInUseHearsWhatHappensBeforeItsNodeStarts(t *testing.T) {
	dsn := Load(t)
	Exec(t, dsn, "UPDATE outbox_receiver SET seen_at = NOW(6) - INTERVAL 23 HOUR")
	early := shoptest.Serve(t, "--dsn="+dsn) // it has no receiver
	early.AddProduct("early", 9)
	id := early.Place("", shoptest.Cart("c", "early")).Order().ID
	early.Stop()

	sink := newReceiver(t, func(string) int { return http.StatusOK })
	shoptest.Serve(t, append(sink.flags, "--dsn="+dsn)...)
	testdb.Eventually(t, "the order is announced", func() (announced bool) {
		for _, body := range sink.bodies.Range {
			announced = announced || strings.Contains(fmt.Sprint(body), `"id":"`+id+`"`)
		}
		return announced
	})
}
