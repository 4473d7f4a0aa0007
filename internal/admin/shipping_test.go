package admin_test

import (
	"net/http"
	"testing"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/shoptest"
)

func TestMerchantEditsZonesWithoutUndoingOthers(t *testing.T) {
	t.Parallel()
	const path = "/admin/settings/shipping"
	node := start(t)
	c := signedIn(t, node)
	blank, oldSettings := c.get(path), c.get("/admin/settings")
	add := func(name, countries, rates string) reply {
		return c.post(path, blank.form(path, "name", name, "countries", countries, "shipping", "4,90", "tax_rates", rates))
	}
	add("Home", "Germany, Narnia", "").want(http.StatusBadRequest, "Narnia")
	add("Home", "DE", "standard high").want(http.StatusBadRequest, "from 0 to 100")
	for range 2 {
		add("Home", "germany, at\r\nUK", "19\r\nReduced: 5,5 %").want(http.StatusOK, "Germany, Austria, United Kingdom", "$4.90 shipping", "reduced 5.5%, standard 19%")
	}
	add("Other", "AT", "").want(http.StatusBadRequest, `in the zone "Home"`)
	c.post("/admin/settings", oldSettings.form("/admin/settings", "hold_unit", "minutes", "prices_include_tax", "on")).want(http.StatusOK, "$4.90 shipping")

	old := c.get(path + "?zone=Home")
	c.post(path, old.form(path, "shipping", "6")).want(http.StatusOK, "$6.00 shipping")
	c.post(path, old.form(path, "free_above", "50")).want(http.StatusOK, "$6.00 shipping, free from $50.00")
	c.post(path, old.form(path, "shipping", "7")).want(http.StatusConflict, "6.00", "7.00")
	c.post(path+"/remove", old.form(path+"/remove")).want(http.StatusConflict, "changed meanwhile")
	if shop := node.Settings.Get(); len(shop.Zones) != 1 || !shop.PricesIncludeTax {
		t.Fatalf("the settings are %+v", shop)
	}

	node.AddProduct("hat", 1)
	for _, class := range []string{"reduced", "standard"} {
		c.post("/admin/product?sku=hat", c.get("/admin/product?sku=hat").want(http.StatusOK, "Tax class").form("/admin/product?sku=hat", "tax_class", class)).want(http.StatusOK)
		if got := node.Product("hat").TaxClass; got != class {
			t.Errorf("the class is %q, not %q", got, class)
		}
	}

	c.post(path+"/remove", c.get(path+"?zone=Home").form(path+"/remove")).want(http.StatusOK, "There is no zone")
	c.post(path, old.form(path, "shipping", "8")).want(http.StatusConflict, "renamed or removed")
}

func TestBrowserSetsUpAZoneAndDealsWithAWithdrawal(t *testing.T) {
	node := start(t)
	b := signedInBrowser(t, node, "Merchant")
	b.Open("/admin/settings")
	b.Press("Add a zone")
	for input, value := range map[string]string{"name": "Home", "countries": "DE, AT", "shipping": "4.90", "tax_rates": "standard 19"} {
		b.Fill("#"+input, value)
	}
	b.Press("Save the zone")
	b.Check("admin-settings-zones")
	b.Press("Home")
	b.Check("admin-zone")

	node.AddProduct("hat", 1)
	id := place(t, node, shoptest.Cart("buyer", "hat"))
	for _, step := range []order.Step{order.Pay, order.Withdraw} {
		if _, err := node.Orders.Apply(t.Context(), order.Change{ID: id, Step: step}); err != nil {
			t.Fatal(err)
		}
	}
	b.Open("/admin")
	b.Check("admin-withdrawals")
	b.Follow("#withdrawals a")
	b.Check("admin-withdrawal")
	b.Press("Mark as dealt with")
	b.See("Withdrawal dealt with")
	if b.Open("/admin"); b.Count("#withdrawals") != 0 {
		t.Error("the dashboard still lists it")
	}
}

func TestALinkInTheSettingsAsksBeforeItDropsWhatWasTyped(t *testing.T) {
	t.Parallel()
	b := signedInBrowser(t, start(t), "Owner")
	b.Open("/admin/settings")
	b.Fill("#name", "Typed")
	browsertest.Eval[bool](b, "window.confirm = () => !(window.asked = true); true")
	b.Click(`a[href="/admin/settings/shipping"]`)
	b.WaitFor(`window.asked && document.querySelector("#name").value == "Typed"`)
	b.Press("Save the settings")
	b.Press("Add a zone")
	b.See("New zone")
}
