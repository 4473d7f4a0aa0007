package sms

import (
	"strings"
	"testing"

	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/test/faketwilio"
	"github.com/shop/shop/internal/test/testdb"
)

func accountAt(fake *faketwilio.Server) TwilioAccount {
	return TwilioAccount{SID: faketwilio.SID, AuthToken: faketwilio.AuthToken, From: faketwilio.From, URL: fake.URL}
}

func TestTwiliosReplies(t *testing.T) {
	for name, c := range map[string]struct {
		first           faketwilio.Reply
		state           outbox.State
		problem         string
		requests, texts int
	}{
		"created":      {faketwilio.Accept, outbox.Sent, "", 1, 1},
		"throttled":    {faketwilio.Throttle, outbox.Sent, "", 2, 1},
		"unavailable":  {faketwilio.Unavailable, outbox.Sent, "", 2, 1},
		"bad number":   {faketwilio.RejectNumber, outbox.Failed, "answered HTTP 400 with Twilio error 21211", 1, 0},
		"server error": {faketwilio.AcceptThenFail, outbox.Unknown, "answered HTTP 500 with Twilio error 20500", 1, 1},
		"no reply":     {faketwilio.AcceptThenHangUp, outbox.Unknown, "no reply", 1, 1},
		"not JSON":     {faketwilio.AcceptThenGarble, outbox.Unknown, "Twilio's reply could not be read", 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake := faketwilio.New(t, c.first)
			provider, err := Twilio(accountAt(fake))
			must(t, err)
			n := newNode(t, testdb.DSN(t), Config{Provider: provider, Caps: Caps{Notices: 1}}) // a throttled attempt must not use it up
			must(t, n.notify(Notice{"a", "paid", testPhone, "a"}))
			n.drain()
			page, err := n.Messages(t.Context(), testPhone, "", 1)
			must(t, err)
			if e := page.Items[0]; e.State != c.state || !strings.HasPrefix(e.Problem, c.problem) || strings.Contains(e.Problem, testPhone[1:]) {
				t.Errorf("%+v", e)
			}
			if fake.Requests() != c.requests || len(fake.Texts()) != c.texts {
				t.Errorf("%d requests and %d texts", fake.Requests(), len(fake.Texts()))
			}
		})
	}
}

func TestWhatTwilioIsSent(t *testing.T) {
	fake := faketwilio.New(t)
	send := func(change func(*TwilioAccount), kind string) error {
		account := accountAt(fake)
		change(&account)
		provider, err := Twilio(account)
		must(t, err)
		return provider(t.Context(), outbox.Message{Kind: kind, Recipient: testPhone, Body: []byte("é & 1")})
	}
	service := "MG" + strings.Repeat("0", 32)
	must(t, send(func(*TwilioAccount) {}, KindCode))
	must(t, send(func(a *TwilioAccount) { a.From = service }, "paid"))
	for i, want := range []string{
		"Body=%C3%A9+%26+1&From=%2B15005550006&To=%2B14155550100&ValidityPeriod=300",
		"Body=%C3%A9+%26+1&MessagingServiceSid=" + service + "&To=%2B14155550100",
	} {
		if got := fake.Texts()[i].Encode(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if err := send(func(a *TwilioAccount) { a.AuthToken = "wrong" }, "paid"); err == nil || err.Error() != "answered HTTP 401 with Twilio error 20003" {
		t.Errorf("with a wrong token: %v", err)
	}
}
