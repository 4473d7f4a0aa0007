package endtoend

import (
	"crypto/rand"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path"
	"strconv"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// Two merchants confirm the same exchange at once, and each sends their form to both nodes.
func TestAnExchangeInTheAdminOfTwoNodesHappensOnce(t *testing.T) {
	dsn := testdb.DSN(t)
	db := testdb.Open(t, dsn)
	for _, strategy := range []string{"for-update", "cas", "unique-index"} {
		t.Run(strategy, func(t *testing.T) {
			flags := []string{"--dsn", dsn, "--strategy", "order-status=" + strategy}
			first, second := shoptest.Serve(t, flags...), shoptest.Serve(t, flags...)
			sites := [2]string{first.URL, second.URL}
			c := changes{t, [2]*shoptest.Client{shoptest.NewClient(t, first.URL), shoptest.NewClient(t, second.URL)}, strategy, rand.Text()}
			o := c.shipSize42WithSocks()

			secret, err := auth.Merchants{DB: db}.NewLink(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			jar, _ := cookiejar.New(nil) // cookies ignore ports, so one session serves for both nodes
			browser := &http.Client{Jar: jar, Transport: c.nodes[0].HTTP.Transport}
			submit := func(address string, form url.Values) (status int, endedAt string) {
				response, err := browser.PostForm(address, form)
				if err != nil {
					t.Error(err)
					return 0, ""
				}
				defer response.Body.Close()
				return response.StatusCode, path.Base(response.Request.URL.Path)
			}
			submit(sites[0]+"/admin/sign-in", url.Values{"link": {secret}, "key": {rand.Text()}, "name": {"Owner"}, "time_zone": {"UTC"}})

			replacements := shoptest.AtOnce(4, func(i int) string {
				status, endedAt := submit(sites[i%2]+"/admin/orders/"+o.ID+"/exchange", url.Values{
					"key": {strconv.Itoa(i / 2)}, "version": {strconv.FormatInt(o.Version, 10)}, "confirmed": {"on"},
					"line-0.return": {"1"}, "line-0.restock": {"on"}, "item-0.sku": {c.prefix + "43"},
				})
				if status == http.StatusConflict {
					return ""
				}
				return endedAt
			})
			made := replacements[0] + replacements[2]
			if replacements[0] != replacements[1] || replacements[2] != replacements[3] || len(made) != len(o.ID) {
				t.Fatalf("the forms led to %q", replacements)
			}
			if free := c.nodes[1].GetOrder(made); free.Status != "paid" || free.Total != 0 {
				t.Errorf("the replacement is %+v", free)
			}
			if o = c.nodes[1].GetOrder(o.ID); o.Status != "shipped" || o.Refunded != 0 || len(o.Refunds) != 1 {
				t.Errorf("the order is %+v", o)
			}
			if another := c.nodes[1].Place("", shoptest.Cart(c.prefix, c.prefix+"42")); another.Outcome() != "limit_exceeded" {
				t.Errorf("one more got %v", another)
			}
			c.wantStock("42", 5, 0)
			c.wantStock("43", 4, 1)
			c.wantStock("sock", 4, 0)
		})
	}
	shoptest.Audit(t, db)
}

// shipSize42WithSocks sells a shoe that is limited to one of any size.
func (c changes) shipSize42WithSocks() api.Order {
	for _, size := range []string{"42", "43"} {
		c.nodes[0].AddProduct(c.prefix+size, 5, func(p *api.NewProduct) { p.Group, p.LimitPerCustomer = c.prefix, new(int64(1)) })
	}
	c.nodes[0].AddProduct(c.prefix+"sock", 5)
	return c.add(0, c.paid(`"lines":[{"sku":"@42","quantity":1},{"sku":"@sock","quantity":1}]`), "shipments", "")
}
