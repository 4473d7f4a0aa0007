package metrics

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/shop/shop/internal/order"
)

func TestEveryStepIsCountedAndNoOtherWord(t *testing.T) {
	s := New()
	steps := []order.Step{order.Pay, order.AddShipment, order.AddRefund, order.Edit, order.Erase, order.Withdraw}
	for _, step := range append(steps, "made-up") {
		s.Changed(step, nil)
	}
	reply := httptest.NewRecorder()
	s.Handler().ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	for _, step := range steps {
		if want := `shop_order_steps_total{outcome="done",step="` + string(step) + `"} 1`; !strings.Contains(reply.Body.String(), want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	if strings.Contains(reply.Body.String(), "made-up") {
		t.Error("an unknown step became a label")
	}
}
