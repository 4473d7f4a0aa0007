package storefront_test

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func speak(t *testing.T, node *shoptest.Node, code string) {
	t.Helper()
	err := node.Settings.Update(t.Context(), func(s *settings.Settings) { s.Language, s.Currency = code, "EUR" })
	if err != nil {
		t.Fatal(err)
	}
}

func TestPagesRefusalsAndTextsFollowTheLanguage(t *testing.T) {
	t.Parallel()
	node := start(t, demo)
	s := newShopper(t, node)
	s.get("/").want(http.StatusOK, "All products")
	speak(t, node, "de")
	s.get("/?q=%3Cb%3E%7Bwords%7D").want(http.StatusOK, "Keine Treffer für „<b>{words}“")
	s.get("/").want(http.StatusOK, "Alle Produkte", "32,00 €", "Nur noch 3 verfügbar")
	s.get("/nowhere").want(http.StatusNotFound, "Unter dieser Adresse gibt es keine Seite.")
	s.get("/orders?before=%00").want(http.StatusBadRequest, "Das war nicht möglich.")
	s.add("LANTERN", "4").want(http.StatusConflict, "gelegt werden. Nur noch 3 verfügbar.")
	form := s.checkout("MUG")
	form.Set("email", "nobody")
	s.submit(form).want(http.StatusBadRequest, "Bitte geben Sie eine E-Mail-Adresse")
	s.post("/sign-in", "phone", "12").want(http.StatusBadRequest, "vollständige Nummer")
	s.post("/sign-in", "phone", phone).want(http.StatusSeeOther)
	s.post("/sign-in", "phone", phone).want(http.StatusTooManyRequests, "An diese Nummer wurde gerade ein Code gesendet.")
	s.post("/sign-in/code", "phone", phone, "code", "x").want(http.StatusUnprocessableEntity, "Der Code ist falsch")
	testdb.Eventually(t, "the code arrives in German", func() bool { return strings.Contains(s.get("/inbox").body, "Er gilt 5 Minuten lang.") })

	if detail := node.Place("", shoptest.Cart("", "MUG")).Problem().Detail; detail != "customer is required" {
		t.Errorf("the API says %q", detail)
	}
	if err := node.Settings.Update(t.Context(), func(s *settings.Settings) { s.Language = "xx" }); err == nil {
		t.Error("an unknown language was saved")
	}
}

func TestBrowserBuysOnAPhoneInEveryLanguage(t *testing.T) {
	for _, code := range lang.Codes() {
		t.Run(code, func(t *testing.T) { buyIn(t, lang.Get(code)) })
	}
}

func buyIn(t *testing.T, l *lang.Language) {
	node := start(t, demo)
	speak(t, node, l.Code)
	_, noPictures := node.Catalog.Update(t.Context(), "MUG", 0, func(d *catalog.Details) { d.MorePictures = "/static/demo/pot.svg\n/static/demo/flask.svg" })
	noPage := node.Settings.RevisePage(t.Context(), "imprint", func(text *string) error {
		*text = "Example GmbH\nBeispielweg 1\n\nhttps://example.com/legal, hello@example.com"
		return nil
	})
	noContact := node.Settings.Update(t.Context(), func(s *settings.Settings) {
		s.Contact = settings.Contact{Email: "hello@example.com", Phone: "+49 30 23125000", Address: "Example GmbH\nBeispielweg 1, Berlin"}
	})
	if err := errors.Join(noPictures, noPage, noContact); err != nil {
		t.Fatal(err)
	}
	b := browsertest.New(t, node.URL)
	b.Phone()
	check := func(name string) { b.Check("language-" + l.Code + "-" + name) }

	b.Open("/")
	check("catalogue")
	if tag := browsertest.Eval[string](b, "document.documentElement.lang"); tag != l.Tag() {
		t.Errorf("the page's language is %q", tag)
	}
	b.Press(l.Text("page.imprint"))
	check("imprint")
	b.Open("/product?sku=MUG")
	b.Click(`.thumbs a[href="#picture-3"]`)
	b.WaitFor(`Math.abs(document.querySelector("#picture-3").x - document.querySelector(".slides").getBoundingClientRect().x) < 2 && scrollY === 0`)
	check("product")
	b.Press(l.Text("product.add"))
	check("cart")
	b.Press(l.Text("cart.check_out"))
	fillIn(b, "A Shopper")
	check("checkout")
	b.Follow("#place")
	b.See(l.Text("order.time_left"))
	check("order")
	if date := b.Text("#order time"); !regexp.MustCompile(map[string]string{"de": `^\d\d\.\d\d\.\d{4}`, "zh": `^\d{4}年`}[l.Code]).MatchString(date) {
		t.Errorf("the script wrote the date %q", date)
	}
	b.Open("/sign-in")
	check("sign-in")
}
