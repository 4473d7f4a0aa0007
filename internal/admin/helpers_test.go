package admin_test

import (
	"bytes"
	"html"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/admin"
	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func start(t *testing.T, options ...func(*app.Config)) *shoptest.Node {
	t.Helper()
	return shoptest.Start(t, testdb.DSN(t), options...)
}

func newSecret(t *testing.T, node *shoptest.Node) string {
	t.Helper()
	secret, err := auth.Merchants{DB: node.DB}.NewLink(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return secret
}

func place(t *testing.T, node *shoptest.Node, cart api.NewOrder) string {
	t.Helper()
	return shoptest.Must[api.Order](t, node.Place("", cart), http.StatusCreated).ID
}

// signedInBrowser goes in through a new link, as the merchant called name.
func signedInBrowser(t *testing.T, node *shoptest.Node, name string) *browsertest.Browser {
	t.Helper()
	b := browsertest.New(t, node.URL)
	b.Open(admin.LinkPath(newSecret(t, node)))
	b.Fill("#name", name)
	b.Press("Sign in")
	return b
}

// A client is a browser without scripts. Cookies ignore ports, so its session serves for every node.
type client struct {
	t    *testing.T
	site string
	http *http.Client
}

func newClient(t *testing.T, node *shoptest.Node) client {
	t.Helper()
	jar, _ := cookiejar.New(nil)
	return client{t, node.URL, &http.Client{Jar: jar, Transport: node.HTTP.Transport}}
}

// signedIn is the merchant "Owner", who is in Berlin.
func signedIn(t *testing.T, node *shoptest.Node) client {
	t.Helper()
	c := newClient(t, node)
	c.enter(newSecret(t, node)).want(http.StatusOK, "Signed in as Owner")
	return c
}

func (c client) signIn(secret string) url.Values {
	return c.get("/admin/sign-in").form("/admin/sign-in", "link", c.site+admin.LinkPath(secret), "name", "Owner", "time_zone", "Europe/Berlin")
}

func (c client) enter(secret string) reply { return c.post("/admin/sign-in", c.signIn(secret)) }

func (c client) at(node *shoptest.Node) client {
	c.site = node.URL
	return c
}

// A reply is the page at which a request ended, after redirects.
type reply struct {
	t      *testing.T
	status int
	path   string
	header http.Header
	body   string
	err    error // of reading the body
}

func (c client) send(method, path, contentType string, body io.Reader, headers ...string) reply {
	request, _ := http.NewRequestWithContext(c.t.Context(), method, c.site+path, body)
	request.Header.Set("Content-Type", contentType)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.http.Do(request)
	if err != nil {
		return reply{t: c.t, err: err}
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return reply{c.t, response.StatusCode, response.Request.URL.RequestURI(), response.Header, string(content), err}
}

func (c client) get(path string) reply { return c.send(http.MethodGet, path, "", nil) }

func (c client) post(path string, form url.Values, headers ...string) reply {
	return c.send(http.MethodPost, path, "application/x-www-form-urlencoded", strings.NewReader(form.Encode()), headers...)
}

func (c client) postFile(path string, form url.Values, field, content string) reply {
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for name := range form {
		_ = parts.WriteField(name, form.Get(name))
	}
	file, _ := parts.CreateFormFile(field, "upload.csv")
	_, _ = io.WriteString(file, content)
	_ = parts.Close()
	return c.send(http.MethodPost, path, parts.FormDataContentType(), &body)
}

func (r reply) has(text string) bool { return strings.Contains(html.UnescapeString(r.body), text) }

func (r reply) want(status int, texts ...string) reply {
	r.t.Helper()
	if r.status != status || r.err != nil {
		r.t.Fatalf("%s: status %d (%v), want %d\n%s", r.path, r.status, r.err, status, r.text())
	}
	for _, text := range texts {
		if !r.has(text) {
			r.t.Fatalf("%s lacks %q\n%s", r.path, text, r.text())
		}
	}
	return r
}

var (
	tags     = regexp.MustCompile(`(\s*<[^>]*>\s*)+`)
	inputs   = regexp.MustCompile(`<input[^>]* name="([^"]*)"(?: value="([^"]*)")?[^>]*>`)
	areas    = regexp.MustCompile(`(?s)<textarea[^>]* name="([^"]*)"[^>]*>\n(.*?)</textarea>`)
	nextLink = regexp.MustCompile(`href="([^"]*)" rel="next"`)
	rowBoxes = regexp.MustCompile(`type="checkbox" name="(?:id|sku)" value="([^"]*)"`)
)

func (r reply) text() string { return html.UnescapeString(tags.ReplaceAllString(r.body, " | ")) }

// form gives what a browser would send for the form with this action, after changes: name, value, name, value.
func (r reply) form(action string, changes ...string) url.Values {
	r.t.Helper()
	_, markup, found := strings.Cut(r.body, `method="post" action="`+action)
	if !found {
		r.t.Fatalf("%s has no form for %s\n%s", r.path, action, r.text())
	}
	markup, _, _ = strings.Cut(markup, "</form>")
	form := url.Values{}
	for _, input := range inputs.FindAllStringSubmatch(markup, -1) {
		switch {
		case !strings.Contains(input[0], `"checkbox"`) && !strings.Contains(input[0], `"radio"`):
			form.Add(input[1], html.UnescapeString(input[2]))
		case strings.Contains(input[0], " checked") && strings.Contains(input[0], " value="):
			form.Add(input[1], input[2])
		case strings.Contains(input[0], " checked"):
			form.Add(input[1], "on")
		}
	}
	for _, area := range areas.FindAllStringSubmatch(markup, -1) {
		form.Add(area[1], strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(html.UnescapeString(area[2])))
	}
	for i := 0; i < len(changes); i += 2 {
		form.Set(changes[i], changes[i+1])
	}
	return form
}

// list follows a list's links to its end, and gives the id or SKU of each row.
func (c client) list(path string) (rows []string, requests int) {
	c.t.Helper()
	for ; path != ""; requests++ {
		page := c.get(path).want(http.StatusOK)
		for _, box := range rowBoxes.FindAllStringSubmatch(page.body, -1) {
			rows = append(rows, html.UnescapeString(box[1]))
		}
		if path = ""; nextLink.MatchString(page.body) {
			path = html.UnescapeString(nextLink.FindStringSubmatch(page.body)[1])
		}
	}
	return rows, requests
}

// seed inserts a row for each n from first, a thousand at a time, so that no statement nears its time limit.
func seed(t *testing.T, node *shoptest.Node, insertSelect string, first, count int) {
	t.Helper()
	for from := first; from < first+count; from += 1000 {
		testdb.Exec(t, node.DB, insertSelect+` FROM (
			WITH RECURSIVE s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 999) SELECT i + ? AS n FROM s
		) numbers WHERE n < ?`, from, first+count)
	}
}

// seedProducts adds P00000 and so on, called "Thing 0" and so on, with 100 in stock.
func seedProducts(t *testing.T, node *shoptest.Node, count int) {
	t.Helper()
	seed(t, node, `INSERT INTO product (sku, name, stock, low_stock) SELECT CONCAT('P', LPAD(n, 5, '0')), CONCAT('Thing ', n), 100, 5`, 0, count)
}

// seedOrders adds shipped orders of long ago, whose ids are their numbers, for "Buyer 0" and so on.
func seedOrders(t *testing.T, node *shoptest.Node, count int) {
	t.Helper()
	seedOrdersAt(t, node, time.Unix(0, 0), 0, count)
}

func seedOrdersAt(t *testing.T, node *shoptest.Node, at time.Time, first, count int) {
	t.Helper()
	seed(t, node, `INSERT INTO orders (id, request_key, request_digest, customer, status, total, created_at, phone, email, ship_name, ship_address, reference, line_items)
		SELECT CONCAT('`+order.FirstID(at)+`', LPAD(n, 13, '0')), CONCAT(LEFT(UNHEX(SHA2(CONCAT('c', n), 256)), 8), LPAD(n, 12, '0')), 0, CONCAT('c', n), 'shipped', 0, NOW(), '', '', CONCAT('Buyer ', n), '', '', '[]'`, first, count)
}
