package email

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/textproto"
	"net/url"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/shop/shop/internal/outbox"
)

// A Server is where emails are handed in, and who they are from.
type Server struct {
	host, port string
	tlsAtOnce  bool
	tls        *tls.Config
	options    []mail.Option
	from       netmail.Address
}

// errURL does not quote the URL, which holds the password.
var errURL = errors.New("--smtp-url must be smtp://USER:PASSWORD@HOST:587 or smtps://USER:PASSWORD@HOST:465, with any @ : / ? # or % in the user and the password percent-encoded; smtp://HOST:25?tls=off is for a relay without TLS")

// NewServer checks the two flags. It does not connect.
func NewServer(address, from string) (*Server, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || len(u.Path) > 1 || u.Fragment != "" {
		return nil, errURL
	}
	s := &Server{host: u.Hostname(), tls: &tls.Config{ServerName: u.Hostname(), MinVersion: tls.VersionTLS12}}
	policy, auth := mail.TLSMandatory, mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin)
	switch u.Scheme + "?" + u.RawQuery {
	case "smtp?":
		s.port = cmp.Or(u.Port(), "587")
	case "smtps?": // dial makes the handshake, so there is no STARTTLS
		s.port, s.tlsAtOnce, policy = cmp.Or(u.Port(), "465"), true, mail.NoTLS
	case "smtp?tls=off":
		s.port, policy, auth = cmp.Or(u.Port(), "25"), mail.NoTLS, mail.WithSMTPAuth(mail.SMTPAuthPlainNoEnc)
	default:
		return nil, errURL
	}
	s.options = []mail.Option{mail.WithTLSPolicy(policy), mail.WithTLSConfig(s.tls), mail.WithoutNoop(), mail.WithoutRset()}
	if u.User != nil {
		password, _ := u.User.Password()
		s.options = append(s.options, auth, mail.WithUsername(u.User.Username()), mail.WithPassword(password))
	}
	sender, err := netmail.ParseAddress(from)
	if err != nil {
		return nil, errors.New(`--smtp-url needs --mail-from, such as orders@example.com or "My Shop <orders@example.com>"`)
	}
	s.from = *sender
	return s, nil
}

// Send makes one attempt, on a connection of its own. What the server does wrong is an outbox.Failure.
func (s *Server) Send(ctx context.Context, e *Email) error {
	message, err := s.message(e)
	if err != nil {
		return &outbox.Failure{Kind: outbox.Permanent, Why: "the email could not be written to that address"}
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	dial := func(context.Context, string, string) (net.Conn, error) { return s.dial(ctx) }
	client, err := mail.NewClient(s.host, append([]mail.Option{mail.WithDialContextFunc(dial)}, s.options...)...)
	if err != nil {
		return errURL
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return &outbox.Failure{Kind: outbox.Temporary, Why: whyNoSession(cmp.Or(ctx.Err(), err))}
	}
	err = client.SendWithSMTPClient(session, message)
	_ = client.CloseWithSMTPClient(session) // the outcome is known by now
	if refusal, ok := errors.AsType[*mail.SendError](err); ok && !message.IsDelivered() {
		return failureOf(refusal)
	}
	return nil
}

// dial gives a connection that closes when ctx ends. The library heeds a context only while it connects.
func (s *Server) dial(ctx context.Context) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(s.host, s.port))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if s.tlsAtOnce {
		return tls.Client(conn, s.tls), nil
	}
	return conn, nil
}

func (s *Server) message(e *Email) (*mail.Msg, error) {
	m := mail.NewMsg(mail.WithNoDefaultUserAgent())
	m.FromMailAddress(&netmail.Address{Name: cmp.Or(s.from.Name, e.Shop.Name), Address: s.from.Address})
	if contact := e.Shop.Contact.Email; contact != "" {
		m.ReplyToMailAddress(&netmail.Address{Address: contact})
	}
	m.Subject(e.Subject)
	m.SetMessageIDWithValue(e.ID + s.from.Address[strings.LastIndex(s.from.Address, "@"):])
	m.SetGenHeader("Auto-Submitted", "auto-generated") // so that no out-of-office reply comes back
	return m, errors.Join(m.To(e.To), m.SetBodyTextTemplate(textTemplate(), e), m.AddAlternativeHTMLTemplate(htmlTemplate(), e))
}

// whyNoSession never quotes the server, which may repeat what it was sent.
func whyNoSession(err error) string {
	reply, replied := errors.AsType[*textproto.Error](err)
	switch text := err.Error(); {
	case replied && strings.HasPrefix(text, "SMTP AUTH"):
		return fmt.Sprintf("the server refused the user or the password (SMTP %d)", reply.Code)
	case replied:
		return fmt.Sprintf("the server refused the connection (SMTP %d)", reply.Code)
	case strings.HasPrefix(text, "STARTTLS"):
		return "the server does not offer TLS"
	case strings.Contains(text, "SMTP AUTH"):
		return "could not sign in to the server"
	default:
		return "could not connect: " + outbox.Cause(err)
	}
}

// failureOf rests on SMTP's rule that a server takes an email only at the line that ends it.
func failureOf(err *mail.SendError) *outbox.Failure {
	code, kind, what := err.ErrorCode(), outbox.Temporary, "the email"
	switch {
	case code == 0 && err.Reason == mail.ErrSMTPDataClose:
		return &outbox.Failure{Kind: outbox.MaybeDelivered, Why: "the server got the email, and did not answer"}
	case code == 0:
		return &outbox.Failure{Kind: outbox.Temporary, Why: "the server stopped answering before it had the email"}
	case err.Reason == mail.ErrSMTPMailFrom: // the shop's own fault, so the email waits until that is mended
		what = "the sender"
	case code >= 500:
		kind = outbox.Permanent
	}
	if err.Reason == mail.ErrSMTPRcptTo {
		what = "the address"
	}
	return &outbox.Failure{Kind: kind, Why: fmt.Sprintf("the server refused %s (SMTP %d)", what, code)}
}
