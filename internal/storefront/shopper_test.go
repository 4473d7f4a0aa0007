package storefront_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func demo(c *app.Config) { c.Demo = true }

func start(t *testing.T, options ...func(*app.Config)) *shoptest.Node {
	t.Helper()
	return shoptest.Start(t, testdb.DSN(t), options...)
}

func named(name string) func(*api.NewProduct) { return func(p *api.NewProduct) { p.Name = name } }

// A shopper has cookies, and follows no redirect.
type shopper struct {
	t      *testing.T
	node   *shoptest.Node
	client *http.Client
	header http.Header
}

func newShopper(t *testing.T, node *shoptest.Node) *shopper {
	jar, _ := cookiejar.New(nil)
	return &shopper{t, node, &http.Client{
		Jar: jar, Transport: node.HTTP.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, http.Header{}}
}

// at is the same shopper on another node. Cookies take no account of ports.
func (s *shopper) at(node *shoptest.Node) *shopper { return &shopper{s.t, node, s.client, s.header} }

func (s *shopper) from(address string) *shopper {
	s.header.Set("X-Forwarded-For", address)
	return s
}

// twin is another browser with a copy of the cookies.
func (s *shopper) twin() *shopper {
	twin := newShopper(s.t, s.node)
	twin.client.Jar.SetCookies(s.site(), s.client.Jar.Cookies(s.site()))
	return twin
}

func (s *shopper) site() *url.URL {
	site, _ := url.Parse(s.node.URL)
	return site
}

type reply struct {
	t        *testing.T
	status   int
	location string
	body     string
}

func (s *shopper) send(method, path string, form url.Values) reply {
	request, _ := http.NewRequest(method, s.node.URL+path, strings.NewReader(form.Encode()))
	request.Header = s.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := s.client.Do(request)
	if err != nil {
		return reply{t: s.t, body: err.Error()}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return reply{s.t, response.StatusCode, response.Header.Get("Location"), string(body)}
}

func (s *shopper) get(path string) reply { return s.send(http.MethodGet, path, nil) }

// post takes the form as names and values in turn.
func (s *shopper) post(path string, fields ...string) reply {
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return s.send(http.MethodPost, path, form)
}

var (
	tag         = regexp.MustCompile(`<[^>]*>`)
	hiddenInput = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)">`)
	code        = regexp.MustCompile(`code is (\d{6})`)
)

func (r reply) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(r.body, " "))), " ")
}

// want ends the test unless the reply has the status and shows all the texts.
func (r reply) want(status int, texts ...string) reply {
	r.t.Helper()
	ok := r.status == status
	for _, text := range texts {
		ok = ok && strings.Contains(r.text(), text)
	}
	if !ok {
		r.t.Fatalf("want %d with %q, got %d %s %s", status, texts, r.status, r.location, r.text())
	}
	return r
}

// filled is the page's checkout form, filled in.
func (r reply) filled() url.Values {
	form := url.Values{"name": {"A Shopper"}, "address": {"1 High Street\r\nTown"}, "email": {"shopper@example.com"}}
	for _, input := range hiddenInput.FindAllStringSubmatch(r.body, -1) {
		form.Add(input[1], html.UnescapeString(input[2]))
	}
	return form
}

func (s *shopper) add(sku, quantity string) reply {
	return s.post("/cart/add", "sku", sku, "quantity", quantity)
}

// checkout puts one unit in the cart, unless it is there from a refusal, and gives the filled form.
func (s *shopper) checkout(sku string) url.Values {
	s.t.Helper()
	s.post("/cart/set", "sku", sku, "quantity", "1").want(http.StatusSeeOther)
	return s.get("/checkout").want(http.StatusOK).filled()
}

func (s *shopper) submit(form url.Values) reply { return s.send(http.MethodPost, "/checkout", form) }

func (s *shopper) try(sku string) reply {
	s.t.Helper()
	return s.submit(s.checkout(sku))
}

// buy gives the path of the new order.
func (s *shopper) buy(sku string) string {
	s.t.Helper()
	return s.try(sku).want(http.StatusSeeOther).location
}

// signIn ages the phone's last code, to spare the test the cool-down.
func (s *shopper) signIn(phone string, fields ...string) {
	s.t.Helper()
	testdb.Exec(s.t, s.node.DB, "UPDATE sms_code SET created_at = created_at - INTERVAL 61 SECOND WHERE phone = ?", phone)
	codes := func() [][]string {
		return code.FindAllStringSubmatch(s.get("/inbox?phone="+url.QueryEscape(phone)).body, -1)
	}
	before := len(codes())
	s.post("/sign-in", "phone", phone).want(http.StatusSeeOther)
	testdb.Eventually(s.t, "the code arrives", func() bool { return len(codes()) > before })
	s.post("/sign-in/code", append(fields, "phone", phone, "code", codes()[0][1])...).want(http.StatusSeeOther)
}

func idOf(path string) string { return strings.TrimPrefix(path, "/orders/") }

func countOrders(t *testing.T, node *shoptest.Node) int {
	return testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM orders")
}
