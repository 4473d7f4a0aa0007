package stripe_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/payment"
	"github.com/shop/shop/internal/payment/stripe"
	"github.com/shop/shop/internal/test/fakestripe"
)

func start(t *testing.T, rate int) (*stripe.Client, *fakestripe.Server) {
	t.Helper()
	fake := fakestripe.Start(t)
	return stripe.New(stripe.Account{Key: fakestripe.Key, URL: fake.URL, Rate: rate}), fake
}

func checkout(id string, amount int64, currency money.Currency) payment.Checkout {
	return payment.Checkout{OrderID: id, Title: "Order", Amount: amount, Currency: currency, ReturnURL: "https://shop.example/r", CancelURL: "https://shop.example/c"}
}

func TestAmountsGoAsStripeCountsThem(t *testing.T) {
	t.Parallel()
	client, fake := start(t, 1000)
	for i, c := range []struct {
		currency       money.Currency
		shop, atStripe int64 // 0 is a refusal
	}{
		{"USD", 1999, 1999},
		{"JPY", 500, 500},
		{"HUF", 17550, 17550},
		{"ISK", 500, 50000},
		{"UGX", 500, 50000},
		{"MGA", 50000, 500},
		{"MGA", 50020, 0},
		{"KWD", 5120, 5120},
		{"KWD", 5124, 0},
		{"USD", 49, 0},
		{"USD", 0, 0},
	} {
		id := fmt.Sprint(i)
		session, err := client.Open(t.Context(), checkout(id, c.shop, c.currency))
		if _, refused := errors.AsType[*payment.Refusal](err); refused && c.atStripe == 0 {
			continue
		}
		if err != nil || fake.Sessions(id)[0].Amount != c.atStripe || session.Amount != c.shop || session.Currency != c.currency {
			t.Fatalf("%v: got %+v, %v, and Stripe has %v", c, session, err, fake.Sessions(id))
		}
		paymentID := fake.Pay(session.ID)
		refund, err := client.Refund(t.Context(), payment.Refund{Key: "refund-" + id + "-1", PaymentID: paymentID, Amount: c.shop, Currency: c.currency})
		if err != nil || refund.Amount != c.shop || fake.Refunded(paymentID) != c.atStripe {
			t.Errorf("%v: refunded %+v, %v", c, refund, err)
		}
	}
}

func TestAnEmailThatStripeRefusesIsLeftOut(t *testing.T) {
	t.Parallel()
	client, fake := start(t, 1000)
	for email, want := range map[string]string{"a@shop.example": "a@shop.example", "a@localhost": ""} {
		c := checkout(email, 100, "EUR")
		c.Email, c.Language = email, "zh"
		if _, err := client.Open(t.Context(), c); err != nil || fake.Sessions(email)[0].Email != want {
			t.Errorf("%s: %v, %v", email, err, fake.Sessions(email))
		}
	}
}

func TestNoticesAreReadPastOnePage(t *testing.T) {
	t.Parallel()
	client, fake := start(t, 1000)
	session, err := client.Open(t.Context(), checkout("1", 1000, "USD"))
	if err != nil {
		t.Fatal(err)
	}
	paymentID := fake.Pay(session.ID)
	for range 250 {
		fake.RefundInDashboard(paymentID, 1)
	}
	subjects := map[string]int{}
	err = client.Notices(t.Context(), time.Now().Add(-time.Hour), func(n payment.Notice) error {
		subjects[n.Subject]++
		return nil
	})
	if err != nil || subjects[session.ID] != 1 || subjects[paymentID] != 250 {
		t.Errorf("got %v, %v", subjects, err)
	}
}

// A slow machine only spaces calls further, so this cannot fail for want of speed.
func TestCallsKeepToTheRate(t *testing.T) {
	t.Parallel()
	client, fake := start(t, 10)
	began := time.Now()
	for range 6 {
		if _, err := client.Refunds(t.Context(), "pi_1"); err != nil {
			t.Fatal(err)
		}
	}
	if took := time.Since(began); took < 500*time.Millisecond || fake.Calls(fakestripe.ListRefunds) != 6 {
		t.Errorf("six calls took %v", took)
	}
}
