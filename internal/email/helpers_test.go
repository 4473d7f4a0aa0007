package email_test

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/smtptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

const site = "https://shop.example"

// A shop is two nodes that send to one server.
type shop struct {
	*shoptest.Node
	t     *testing.T
	other *shoptest.Node
	smtp  *smtptest.Server
	seen  int
}

func start(t *testing.T) *shop { return startOn(t, testdb.DSN(t)) }

func startOn(t *testing.T, dsn string) *shop {
	server := smtptest.New(t, smtptest.Plain)
	flags := func(c *app.Config) {
		c.PublicURL, c.Messaging.SMTPURL, c.Messaging.MailFrom = site, server.URL(), "orders@shop.example"
	}
	s := &shop{t: t, smtp: server, Node: shoptest.Start(t, dsn, flags), other: shoptest.Start(t, dsn, flags)}
	s.AddProduct("A", 1000, func(p *api.NewProduct) { p.Name = "Hat <b>& cap</b>" })
	return s
}

func (s *shop) set(edit func(*settings.Settings)) {
	for _, node := range []*shoptest.Node{s.Node, s.other} {
		if err := node.Settings.Update(s.t.Context(), edit); err != nil {
			s.t.Fatal(err)
		}
	}
}

// place takes more of the order as JSON members.
func (s *shop) place(address, more string) string {
	s.t.Helper()
	return s.call("POST", "/orders", `{"customer": "ada", "email": "`+address+`", "lines": [{"sku": "A", "quantity": 3}]`+more+`}`).Order().ID
}

func (s *shop) call(method, path, body string) shoptest.Reply {
	s.t.Helper()
	reply := s.Do(shoptest.Call{Method: method, Path: path, Body: body, Key: rand.Text()})
	if reply.Status/100 != 2 {
		s.t.Fatalf("%s %s: %v", method, path, reply)
	}
	return reply
}

func (s *shop) step(id, step, body string) {
	s.t.Helper()
	s.call("POST", "/orders/"+id+"/"+step, body)
}

func (s *shop) count(from string) int {
	return testdb.Value[int](s.t, s.DB, "SELECT COUNT(*) FROM "+from)
}

// arrived waits until nothing is left to send, and gives the emails since its last call.
func (s *shop) arrived() []smtptest.Email {
	s.t.Helper()
	testdb.AwaitDrained(s.t, s.DB)
	fresh := s.smtp.Emails()[s.seen:]
	s.seen += len(fresh)
	return fresh
}

// next wants exactly one new email, with all of texts in its plain part.
func (s *shop) next(texts ...string) smtptest.Email {
	s.t.Helper()
	emails := s.arrived()
	if len(emails) != 1 {
		s.t.Fatalf("%d emails came, not one with %q: %v", len(emails), texts, emails)
	}
	for _, text := range texts {
		if !strings.Contains(emails[0].Text, text) {
			s.t.Errorf("%q is not in:\n%s", text, emails[0].Text)
		}
	}
	return emails[0]
}

var linkPath = regexp.MustCompile(`/orders/\w+/open\?key=\w+`)

func newBrowser() *http.Client {
	jar, _ := cookiejar.New(nil) // never fails
	return &http.Client{Jar: jar}
}

// A visit is the page at which a request ended.
type visit struct {
	status        int
	address, body string
}

func open(t *testing.T, browser *http.Client, method, address string) visit {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	reply, err := browser.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return visit{reply.StatusCode, reply.Request.URL.String(), string(body)}
}
