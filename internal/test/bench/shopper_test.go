package bench

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/test/shoptest"
)

var (
	textedCode  = regexp.MustCompile(`"phone":"\+1415(\d{7})","kind":"code".*?\b(\d{6})\b`)
	hiddenInput = regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)
)

// shoppers times the whole path of a drop: cart, code by text, sign-in, checkout, the order's page, and payment through the API.
func (r *fixture) shoppers() figures {
	product := r.addProduct(func(p *catalog.Product) { p.LimitPerCustomer = 1 })
	times, handsets := make([]time.Duration, r.backlog/20), map[string]chan string{}
	number := func(i int) string { return fmt.Sprintf("6%06d", i) }
	for i := range times {
		handsets[number(i)] = make(chan string, 1)
	}
	gateway := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if text := textedCode.FindStringSubmatch(string(body)); text != nil && handsets[text[1]] != nil {
			handsets[text[1]] <- text[2]
		}
	}))
	r.Cleanup(gateway.Close)
	node := r.serve(gatewayFlags(gateway.URL)...)
	transport := &http.Transport{MaxIdleConnsPerHost: r.connections}
	r.Cleanup(transport.CloseIdleConnections)

	var crowd errgroup.Group
	crowd.SetLimit(r.connections)
	start := time.Now()
	for i := range times {
		crowd.Go(func() error {
			jar, _ := cookiejar.New(nil)
			s := shopper{fixture: r, client: &http.Client{Transport: transport, Jar: jar}, site: node.URL, address: fmt.Sprintf("2001:db8:%x::1", i)}
			began := time.Now()
			err := s.buy(product, "+1415"+number(i), handsets[number(i)])
			times[i] = time.Since(began)
			return err
		})
	}
	r.check(crowd.Wait())
	return timed(times, time.Since(start))
}

// A shopper is a browser that follows redirects. After its first failure it does nothing.
type shopper struct {
	*fixture
	client        *http.Client
	site, address string
	page, at      string
	err           error
}

func (s *shopper) buy(product, phone string, handset <-chan string) error {
	s.post("/cart/add", url.Values{"sku": {product}, "quantity": {"1"}})
	if s.post("/sign-in", url.Values{"phone": {phone}}); s.err != nil {
		return s.err
	}
	select {
	case code := <-handset:
		s.post("/sign-in/code", url.Values{"phone": {phone}, "code": {code}, "next": {"/checkout"}})
	case <-time.After(time.Minute):
		return fmt.Errorf("no code came for %s", phone)
	}
	form := url.Values{"name": {"A Buyer"}, "address": {"1 Example Road"}, "email": {"buyer@example.com"}}
	for _, input := range hiddenInput.FindAllStringSubmatch(s.page, -1) {
		form.Set(input[1], html.UnescapeString(input[2]))
	}
	s.post("/checkout", form)
	s.post(api.Prefix+"/orders/"+path.Base(s.at)+"/pay", nil)
	return s.err
}

func (s *shopper) post(target string, form url.Values) {
	if s.err != nil {
		return
	}
	request, err := http.NewRequestWithContext(s.Context(), http.MethodPost, s.site+target, strings.NewReader(form.Encode()))
	if s.err = err; err != nil {
		return
	}
	request.Header.Set("X-Forwarded-For", s.address)
	if form == nil {
		request.Header.Set("Authorization", "Bearer "+shoptest.Token)
	} else {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	reply, err := s.client.Do(request)
	if s.err = err; err != nil {
		return
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if s.page, s.at, s.err = string(body), reply.Request.URL.Path, err; reply.StatusCode != http.StatusOK {
		s.err = fmt.Errorf("%s led to %s: %s", target, s.at, reply.Status)
	}
}
