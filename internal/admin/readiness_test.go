package admin_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/test/fakestripe"
	"github.com/shop/shop/internal/test/faketwilio"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/smtptest"
	"github.com/shop/shop/internal/test/testdb"
)

func withEmail(server *smtptest.Server) func(*app.Config) {
	return func(c *app.Config) {
		c.PublicURL, c.Messaging.SMTPURL, c.Messaging.MailFrom = "https://shop.example", server.URL(), "orders@shop.example"
	}
}

func TestTheDashboardListsWhatIsMissing(t *testing.T) {
	t.Parallel()
	dsn := testdb.DSN(t)
	node := shoptest.Start(t, dsn)
	c := signedIn(t, node)
	wantMissing := func(c client, want string) {
		t.Helper()
		var got []string
		page := c.get("/admin")
		for _, name := range []string{"A way to pay", "A shipping zone", "Email", "Contact details"} {
			if page.has(">" + name + "</a>") {
				got = append(got, name)
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q are missing, not %q", got, want)
		}
	}
	wantMissing(c, "A way to pay, A shipping zone, Email, Contact details")
	signedInBrowser(t, node, "new").Check("dashboard-not-ready")
	node.AddProduct("A", 1)
	err := node.Settings.Update(t.Context(), func(s *settings.Settings) {
		s.PaymentInstructions, s.Contact.Email, s.Zones = "By transfer.", "help@shop.example", []settings.Zone{{Name: "Home", Countries: []string{"DE"}}}
	})
	if err != nil {
		t.Fatal(err)
	}
	wantMissing(c, "Email")
	mailing := signedIn(t, shoptest.Start(t, dsn, withEmail(smtptest.New(t, smtptest.Plain))))
	wantMissing(mailing, "")
	mailing.get("/admin").want(http.StatusOK, "Ready to sell")

	place(t, node, shoptest.Cart("ada", "A"))
	if c.get("/admin").want(http.StatusOK, "Not set up:").has("ready to sell") {
		t.Error("a shop that sells is told that it is not ready")
	}
}

func TestEachChannelCanBeTested(t *testing.T) {
	t.Parallel()
	mail, twilio, stripe, posts := smtptest.New(t, smtptest.Plain), faketwilio.New(t), fakestripe.Start(t), make(chan string, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- string(body)
	}))
	defer receiver.Close()
	node := start(t, withEmail(mail), func(c *app.Config) {
		m := &c.Messaging
		m.SMSProvider, m.SMSCountries, m.TwilioURL = "twilio", []string{"US"}, twilio.URL
		m.TwilioAccountSID, m.TwilioAuthToken, m.TwilioFrom = faketwilio.SID, faketwilio.AuthToken, faketwilio.From
		m.WebhookURL, m.WebhookSecret = receiver.URL, []string{"whsec_bm90LWEtcmVhbC1zZWNyZXQtanVzdC1mb3ItdGVzdHM="}
		c.Stripe.Key, c.Stripe.WebhookSecret, c.Stripe.URL = fakestripe.Key, fakestripe.WebhookSecret, stripe.URL
	})
	b := signedInBrowser(t, node, "tests")
	b.Press("Send a test message")
	b.Fill("#email", "owner@example.com")
	b.Press("Send a test email")
	b.See("took the test email")
	b.Fill("#phone", "+1 415 555 0100")
	b.Press("Send a test text")
	b.See("took the test text")
	b.Press("Send a test webhook")
	b.See("took the test webhook")
	b.Press("Check the payment key")
	b.See("accepts the key")
	if post := <-posts; len(mail.Emails()) != 1 || len(twilio.Texts()) != 1 || !strings.Contains(post, `"type":"shop.test"`) {
		t.Errorf("got %v, %v and %s", mail.Emails(), twilio.Texts(), post)
	}

	mail.At(smtptest.Recipient, func() error { return smtptest.Refusal(550) })
	b.Fill("#email", "nobody@example.com")
	b.Press("Send a test email")
	b.See("The test failed: the server refused the address (SMTP 550)")
	b.Check("messages-tests")
	c := signedIn(t, node)
	c.post("/admin/messages/test", url.Values{"channel": {"email"}, "email": {"a@example.com\r\nBcc: b@example.com"}}).want(http.StatusBadRequest)
	c.post("/admin/messages/test", url.Values{"channel": {"sms"}, "phone": {"+4915112345678"}}).want(http.StatusBadRequest, "does not send texts to")
}

func TestWaitingAndFailedEmailsShowWithTheirCause(t *testing.T) {
	t.Parallel()
	mail := smtptest.New(t, smtptest.Plain)
	mail.At(smtptest.Sender, func() error { return smtptest.Refusal(553) })
	node := start(t, withEmail(mail))
	c, cart := signedIn(t, node), shoptest.Cart("ada", "A")
	node.AddProduct("A", 1)
	cart.Email = "ada@example.com"
	id := place(t, node, cart)
	testdb.Eventually(t, "the cause shows", func() bool { return c.get("/admin/messages").has("refused the sender (SMTP 553)") })
	mail.At(smtptest.Recipient, func() error { return smtptest.Refusal(550) })
	testdb.Eventually(t, "the email has failed", func() bool { return c.get("/admin/messages").has("Email about") })
	page := c.get("/admin/messages").want(http.StatusOK, "refused the address (SMTP 550)")
	if !page.has("/admin/orders/"+id) || page.has(smtptest.Password) {
		t.Error(page.body)
	}
	mail.Mend()
	c.post("/admin/messages/retry", page.form("/admin/messages/retry")).want(http.StatusOK, "Sending again")
	testdb.Eventually(t, "it arrives", func() bool { return len(mail.Emails()) == 1 })
}
