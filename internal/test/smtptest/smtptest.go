// Package smtptest runs a real SMTP server on loopback, which keeps what it takes and can misbehave.
package smtptest

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// The one account that a server has.
const (
	User     = "shop"
	Password = "hunter2-of-smtp"
)

// An Email is one that the server took.
type Email struct {
	To, Subject, Text, HTML string
	Header                  mail.Header
	Encrypted               bool
}

// A Stage is a point in the delivery of one email.
type Stage string

// The stages. At Taken the server has kept the email, and has yet to say so.
const (
	Sender    Stage = "sender"
	Recipient Stage = "recipient"
	Content   Stage = "content"
	Taken     Stage = "taken"
)

// ErrHangUp makes the server drop the connection.
var ErrHangUp = errors.New("hang up")

// Refusal is a reply that repeats the password, as a careless server might.
func Refusal(code int) error { return &smtp.SMTPError{Code: code, Message: "no, " + Password} }

// Security is how a server offers TLS.
type Security int

// The kinds of security.
const (
	Plain Security = iota
	StartTLS
	ImplicitTLS
)

// A Server takes emails until its test ends.
type Server struct {
	Addr  string
	Roots *x509.CertPool // trusts its certificate

	mu     sync.Mutex
	emails []Email
	behave func(Stage) error
}

// New starts a server.
func New(t testing.TB, security Security) *Server {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Addr: listener.Addr().String(), Roots: x509.NewCertPool()}
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return &session{server: s, conn: c}, nil }))
	server.AllowInsecureAuth, server.EnableSMTPUTF8, server.ErrorLog = true, true, log.New(io.Discard, "", 0)
	if security != Plain {
		donor := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
		donor.Close()
		s.Roots.AddCert(donor.Certificate())
		server.TLSConfig = &tls.Config{Certificates: donor.TLS.Certificates, MinVersion: tls.VersionTLS12}
	}
	if security == ImplicitTLS {
		listener = tls.NewListener(listener, server.TLSConfig)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _, _ = listener.Close(), server.Close() })
	return s
}

// URL is the --smtp-url of a Plain server.
func (s *Server) URL() string { return "smtp://" + User + ":" + Password + "@" + s.Addr + "?tls=off" }

// At has the server call act at one stage of each email, and answer with its error. It replaces any earlier act.
func (s *Server) At(stage Stage, act func() error) {
	s.AtEach(func(reached Stage) error {
		if reached != stage {
			return nil
		}
		return act()
	})
}

// AtEach is At for every stage.
func (s *Server) AtEach(act func(Stage) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.behave = act
}

// Mend undoes At.
func (s *Server) Mend() { s.At("", nil) }

// Emails lists what the server has taken, oldest first.
func (s *Server) Emails() []Email {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.emails)
}

type session struct {
	server   *Server
	conn     *smtp.Conn
	signedIn bool
	to       []string
}

func (s *session) reach(stage Stage) (err error) {
	s.server.mu.Lock()
	behave := s.server.behave
	s.server.mu.Unlock()
	if behave != nil {
		err = behave(stage)
	}
	if errors.Is(err, ErrHangUp) {
		_ = s.conn.Conn().Close()
	}
	return err
}

func (*session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.signedIn = user == User && password == Password; !s.signedIn {
			return Refusal(535)
		}
		return nil
	}), nil
}

func (s *session) Mail(string, *smtp.MailOptions) error {
	if !s.signedIn {
		return Refusal(530)
	}
	return s.reach(Sender)
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = append(s.to, to)
	return s.reach(Recipient)
}

func (s *session) Data(data io.Reader) error {
	e, err := parse(data)
	if err == nil {
		err = s.reach(Content)
	}
	if err != nil {
		return err
	}
	e.To = strings.Join(s.to, ",")
	_, e.Encrypted = s.conn.TLSConnectionState()
	s.server.mu.Lock()
	s.server.emails = append(s.server.emails, e)
	s.server.mu.Unlock()
	return s.reach(Taken)
}

func (s *session) Reset() { s.to = nil }

func (*session) Logout() error { return nil }

func parse(data io.Reader) (e Email, err error) {
	message, err := mail.CreateReader(data)
	if err != nil {
		return e, err
	}
	e.Header = message.Header
	for _, body := range []*string{&e.Text, &e.HTML} {
		part, err := message.NextPart()
		if err != nil {
			return e, err
		}
		content, err := io.ReadAll(part.Body)
		if err != nil {
			return e, err
		}
		*body = strings.ReplaceAll(string(content), "\r\n", "\n")
	}
	e.Subject, err = e.Header.Subject()
	return e, err
}
