package email

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/test/smtptest"
)

const account = smtptest.User + ":" + smtptest.Password + "@"

func sendTo(ctx context.Context, t *testing.T, address string, trusted *smtptest.Server) error {
	t.Helper()
	server, err := NewServer(address, "orders@shop.example")
	if err != nil {
		t.Fatal(err)
	}
	if trusted != nil {
		server.tls.RootCAs = trusted.Roots
	}
	return server.Send(ctx, &Email{ID: "msg_1", To: "ada@example.com", Lang: lang.Get(lang.English), Subject: "Hello"})
}

func wantFailure(t *testing.T, err error, kind outbox.FailureKind, why string) {
	t.Helper()
	if f, ok := errors.AsType[*outbox.Failure](err); !ok || f.Kind != kind || !strings.Contains(f.Why, why) || strings.Contains(f.Why, smtptest.Password) {
		t.Errorf("got %#v, want kind %d and %q", err, kind, why)
	}
}

func TestTLSIsRequiredUnlessTheURLSaysOtherwise(t *testing.T) {
	t.Parallel()
	for scheme, security := range map[string]smtptest.Security{"smtp://": smtptest.StartTLS, "smtps://": smtptest.ImplicitTLS} {
		server := smtptest.New(t, security)
		wantFailure(t, sendTo(t.Context(), t, scheme+account+server.Addr, nil), outbox.Temporary, "the certificate is not trusted")
		wantFailure(t, sendTo(t.Context(), t, scheme+"shop:wrong@"+server.Addr, server), outbox.Temporary, "the user or the password (SMTP 535)")
		if err := sendTo(t.Context(), t, scheme+account+server.Addr, server); err != nil || len(server.Emails()) != 1 || !server.Emails()[0].Encrypted {
			t.Errorf("%s: %v, and %d emails", scheme, err, len(server.Emails()))
		}
	}
	plain := smtptest.New(t, smtptest.Plain)
	wantFailure(t, sendTo(t.Context(), t, "smtp://"+account+plain.Addr, plain), outbox.Temporary, "does not offer TLS")
	wantFailure(t, sendTo(t.Context(), t, "smtps://"+account+plain.Addr, plain), outbox.Temporary, "could not connect")
	if err := sendTo(t.Context(), t, plain.URL(), nil); err != nil || len(plain.Emails()) != 1 {
		t.Errorf("with tls=off: %v, and %d emails", err, len(plain.Emails()))
	}
}

func TestOnlyAMissingLastReplyIsAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		stage smtptest.Stage
		reply error // nil hangs
		kind  outbox.FailureKind
		why   string
	}{
		{smtptest.Sender, smtptest.Refusal(550), outbox.Temporary, "the sender (SMTP 550)"},
		{smtptest.Recipient, smtptest.Refusal(450), outbox.Temporary, "the address (SMTP 450)"},
		{smtptest.Recipient, smtptest.Refusal(550), outbox.Permanent, "the address (SMTP 550)"},
		{smtptest.Recipient, smtptest.ErrHangUp, outbox.Temporary, "before it had the email"},
		{smtptest.Recipient, nil, outbox.Temporary, "before it had the email"},
		{smtptest.Content, smtptest.Refusal(451), outbox.Temporary, "the email (SMTP 451)"},
		{smtptest.Content, smtptest.Refusal(554), outbox.Permanent, "the email (SMTP 554)"},
		{smtptest.Taken, smtptest.ErrHangUp, outbox.MaybeDelivered, "did not answer"},
		{smtptest.Taken, nil, outbox.MaybeDelivered, "did not answer"},
	} {
		server := smtptest.New(t, smtptest.Plain)
		ctx, timeOut := context.WithCancel(t.Context())
		server.At(c.stage, func() error {
			if c.reply == nil {
				timeOut()
				<-t.Context().Done()
			}
			return c.reply
		})
		wantFailure(t, sendTo(ctx, t, server.URL(), nil), c.kind, c.why)
		timeOut()
	}
}

func TestABadURLIsRefusedWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	for _, address := range []string{
		"mail.example", "http://u:hunter2@mail.example", "smtp://u:hunter2%zz@mail.example", "smtp://u:12/hunter2@mail.example", "smtp://u:12#hunter2@mail.example",
		"smtp://u:hunter2@mail.example?tls=no", "smtps://u:hunter2@mail.example?tls=off", "smtp://u:hunter2@",
	} {
		if _, err := NewServer(address, "a@shop.example"); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", address, err)
		}
	}
	if _, err := NewServer("smtp://mail.example", ""); err == nil || !strings.Contains(err.Error(), "--mail-from") {
		t.Errorf("without a sender: %v", err)
	}
}

func TestSpellingsOfAMailbox(t *testing.T) {
	t.Parallel()
	for address, same := range map[string]string{
		"A.da+shop+2@GoogleMail.com": "ada@gmail.com", "ａｄａ@example.com.": "ada@example.com", "ada@BÜCHER.example": "ada@xn--bcher-kva.example",
	} {
		if mailbox(address) != same {
			t.Errorf("%s is %s, not %s", address, mailbox(address), same)
		}
	}
}
