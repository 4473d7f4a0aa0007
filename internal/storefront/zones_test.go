package storefront_test

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/shoptest"
)

const germanyAndBeyond = `{"currency":"EUR","prices_include_tax":true,"zones":[
	{"name":"Home","countries":["DE"],"shipping":490,"free_above":10000,"tax_rates":{"standard":"19","reduced":"7"}},
	{"name":"Neighbours","countries":["AT"],"shipping":990,"tax_rates":{"standard":"20"}},
	{"name":"Far","countries":["US","HK","IE","GB","NO","JP","AE","LV"],"shipping":2500}]}`

func patchSettings(t *testing.T, node *shoptest.Node, body string) {
	t.Helper()
	shoptest.Must[api.Settings](t, node.Do(shoptest.Call{Method: http.MethodPatch, Path: "/settings", Body: body}), http.StatusOK)
}

// startWithZones sells a BOOK for 21.40 at the reduced rate.
func startWithZones(t *testing.T) *shoptest.Node {
	node := start(t)
	patchSettings(t, node, germanyAndBeyond)
	node.AddProduct("BOOK", 100, func(p *api.NewProduct) { p.Name, p.Price, p.TaxClass = "Atlas", new(int64(2140)), "reduced" })
	return node
}

// addressed gives form with an address, which is written as COUNTRY|LINE|POSTCODE|CITY|REGION.
func addressed(form url.Values, address string) url.Values {
	form = maps.Clone(form)
	form.Del("address")
	for i, value := range strings.Split(address, "|") {
		form.Set([]string{"country", "line1", "postcode", "city", "region"}[i], value)
	}
	return form
}

const berlin, vienna = "DE|Hauptstraße 1|10115|Berlin|", "AT|Ring 1|1010|Wien|"

func TestOnlyTheTotalThatWasShownIsOrdered(t *testing.T) {
	t.Parallel()
	node := startWithZones(t)
	s := newShopper(t, node)
	form := s.checkout("BOOK")
	s.get("/cart").want(http.StatusOK, "Subtotal €21.40", "Tax included.")
	s.get("/checkout").want(http.StatusOK, "Shipping: Germany €4.90", "Total €26.30", "Includes €1.72 tax", "Order with obligation to pay")

	refused := s.submit(addressed(form, "FR|1 rue Haute|75001|Paris|")).want(http.StatusUnprocessableEntity, "does not ship to that country", "Choose a country")
	if refused.filled().Has("total") {
		t.Error("a country that is not shipped to has a total")
	}
	form = s.submit(addressed(form, vienna)).want(http.StatusConflict, "different for this country", "Total €31.30", "Includes €5.22 tax").filled()
	if kept := s.get("/checkout").want(http.StatusOK, "Total €31.30"); !strings.Contains(kept.body, `value="Ring 1"`) {
		t.Error("the address was forgotten")
	}
	patchSettings(t, node, `{"prices_include_tax":false}`)
	form = s.submit(addressed(form, vienna)).want(http.StatusConflict, "A price has changed", "Tax €6.26 Total €37.56").filled()
	if n := countOrders(t, node); n != 0 {
		t.Fatalf("%d orders", n)
	}

	path := s.submit(addressed(form, vienna)).want(http.StatusSeeOther).location
	patchSettings(t, node, `{"zones":[]}`)
	if again := s.submit(addressed(form, vienna)); again.location != path {
		t.Errorf("the repeat gave %d %s", again.status, again.text())
	}
	if o := node.GetOrder(idOf(path)); o.Total != 3756 || o.Tax != 626 || o.Currency != "EUR" || o.ShipTo.Address != "Ring 1\n1010 Wien\nAT" {
		t.Errorf("the order is %+v", o)
	}
}

func TestAddressesAreCheckedByCountry(t *testing.T) {
	t.Parallel()
	node := startWithZones(t)
	s := newShopper(t, node)
	form := s.checkout("BOOK")
	for address, shown := range map[string]string{
		"DE|x|x|x|x":                  "The street address is incomplete",
		"HK|x|||":                     "The street address is incomplete",
		"DE|Hauptstraße 1|x|Berlin|":  "a postcode looks like 12345",
		"DE|Hauptstraße 1||Berlin|":   "a postcode looks like 12345",
		"DE|Hauptstraße 1|10115|-|":   "Town or city is incomplete",
		"US|1 Main St|10001|Newtown|": "State or province is required",
		"|Hauptstraße 1|10115|Bonn|":  "Country is required",
		"DE|A\x00B|10115|Berlin|":     "control characters",
	} {
		s.submit(addressed(form, address)).want(http.StatusBadRequest, shown)
	}
	for _, address := range []string{
		berlin, "HK|8 Finance Street|||", "IE|Rose Cottage||Doolin|", "AE|Villa 12, Al Wasl Road||Dubai|", "GB|1 High St|sw1a1aa|London|",
		"NO|Åvegen 1|8392|Å|", "JP|丸之内1|５１４－０００１|津|三重県", "US|1 Main St|10001-1234|New York|NY", "LV|Iela 1|LV-1050|Rīga|",
	} {
		quote := s.send(http.MethodPost, "/checkout/quote", addressed(s.checkout("BOOK"), address)).want(http.StatusOK)
		path := s.submit(addressed(quote.filled(), address)).want(http.StatusSeeOther).location
		takeStep(t, node, path, order.Cancel)
	}
}

func TestCheckoutFromBeforeTheFirstZoneOrdersNothing(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("A", 1)
	s := newShopper(t, node)
	form := s.checkout("A")
	patchSettings(t, node, `{"zones":[{"name":"Home","countries":["DE"],"shipping":0}]}`)
	if r := s.submit(form).want(http.StatusConflict, "out of date", "Germany"); !strings.Contains(r.body, `value="1 High Street, Town"`) {
		t.Error("the address was lost")
	}
}

func TestBrowserBuysWithVATAndWithdrawsInGerman(t *testing.T) {
	node := startWithZones(t)
	speak(t, node, "de")
	for _, mode := range []string{"script", "no-script"} {
		t.Run(mode, func(t *testing.T) {
			b := browsertest.New(t, node.URL)
			if b.Phone(); mode == "no-script" {
				b.DisableScript()
			}
			b.Open("/product?sku=BOOK")
			b.See("Inkl. MwSt.")
			b.Press("In den Warenkorb")
			b.Press("Zur Kasse")
			b.See("26,30")
			for input, value := range map[string]string{"name": "A Shopper", "email": "shopper@example.com", "line1": "Ring 1", "postcode": "1010", "city": "Wien"} {
				b.Fill("#"+input, value)
			}
			if b.Fill("#country", "AT"); mode == "no-script" {
				b.Press("Für das gewählte Land neu berechnen")
			}
			b.See("Versand: Österreich")
			b.See("31,30")
			b.Check("storefront-vat-checkout-" + mode)
			b.Press("Zahlungspflichtig bestellen")
			path := b.Path()
			if o := takeStep(t, node, path, order.Pay); o.Total != 3130 || o.Tax != 522 || o.Address.City != "Wien" {
				t.Errorf("the order is %+v", o)
			}

			b.Open(path)
			b.Press("Vertrag widerrufen")
			b.Check("storefront-withdraw-" + mode)
			b.Press("Widerruf bestätigen")
			b.See("Ihr Widerruf ist am")
			b.Check("storefront-withdrawn-" + mode)
		})
	}
}
