package admin_test

import (
	"bytes"
	"image"
	"image/png"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMerchantWritesPagesAndContactDetails(t *testing.T) {
	t.Parallel()
	const path, general = "/admin/settings/pages/terms", "/admin/settings"
	node := start(t)
	c, other := signedIn(t, node), shoptest.Start(t, node.Config.DSN)
	c.get("/pages/terms").want(http.StatusNotFound)
	c.get(general + "/pages/other").want(http.StatusNotFound)
	oldPage, oldSettings := c.get(path), c.get(general)

	c.post(path, oldPage.form(path, "text", "One <b>\r\n\r\nTwo")).want(http.StatusOK, "The page is saved.")
	c.post(path, oldPage.form(path, "text", "Another's")).want(http.StatusConflict, "One <b>", "Another's")
	c.post(general, oldSettings.form(general, "hold_unit", "minutes", "contact_email", "nobody")).want(http.StatusBadRequest, "name@example.com")
	c.post(general, oldSettings.form(general, "hold_unit", "minutes", "contact_email", "hi@example.com", "language", "de")).want(http.StatusOK, "The settings are saved.")
	c.get("/").want(http.StatusOK, `href="/pages/terms">AGB`, "mailto:hi@example.com")
	c.get("/pages/terms").want(http.StatusOK, "One <b>", "Two")

	longest := strings.Repeat("条", settings.MaxPage)
	c.post(path, c.get(path).form(path, "text", longest)).want(http.StatusOK, "The page is saved.")
	c.post(path, c.get(path).form(path, "text", longest+"!")).want(http.StatusBadRequest, "at most 100000", longest+"!")
	c.get("/pages/terms").want(http.StatusOK, longest)
	testdb.Eventually(t, "another node shows the page", func() bool { return c.at(other).get("/pages/terms").has(longest) })
	if size := testdb.Value[int](t, node.DB, "SELECT SUM(LENGTH(value)) FROM setting"); size > 2000 {
		t.Errorf("the settings have %d bytes", size)
	}

	c.post(path, c.get(path).form(path, "text", " ")).want(http.StatusOK)
	if c.get("/pages/terms").want(http.StatusNotFound).has("AGB") {
		t.Error("the footer still links to the emptied page")
	}
}

func TestProductHasSeveralPictures(t *testing.T) {
	t.Parallel()
	const a, b, path = "https://example.com/a.jpg", "/b.jpg", "/admin/product?sku=HAT"
	node := start(t, func(c *app.Config) { c.PublicURL = "https://shop.example" })
	c := signedIn(t, node)
	want := func(pictures ...string) {
		t.Helper()
		if p := node.Product("HAT"); !slices.Equal(p.Pictures, pictures) || p.Picture != append(pictures, "")[0] {
			t.Fatalf("it has %q and %q, want %q", p.Picture, p.Pictures, pictures)
		}
	}
	patch := func(body string, status int) {
		t.Helper()
		if r := node.Do(shoptest.Call{Method: http.MethodPatch, Path: "/products/HAT", Body: body}); r.Status != status {
			t.Fatalf("%s got %s", body, r)
		}
	}
	node.AddProduct("HAT", 1, func(p *api.NewProduct) { p.Pictures, p.Description = &[]string{a, b, a}, "Warm\n\"wool\"" })
	want(a, b)

	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	c.postFile(path, c.get(path).form(path), "more_picture_files", "text").want(http.StatusBadRequest, `"upload.csv" is not`)
	form := c.get(path).form(path, "picture", "")
	for range 2 {
		c.postFile(path, form, "more_picture_files", file.String()).want(http.StatusOK, "The product is saved.")
	}
	uploaded := "/pictures/" + testdb.Value[string](t, node.DB, "SELECT name FROM picture")
	want(b, uploaded)
	c.get("/product?sku=HAT").want(http.StatusOK, uploaded+"?size=large", `og:image" content="https://shop.example/b.jpg"`,
		`og:url" content="https://shop.example/product?sku=HAT"`, `og:description" content="Warm "wool""`)

	patch(`{"picture":"/c.jpg"}`, http.StatusOK)
	for _, bad := range []string{
		`{"pictures":["http://example.com/a.jpg"]}`, `{"pictures":["/a","/b\n/c"]}`, `{"picture":"/b","pictures":["/a","/b"]}`,
		`{"pictures":[` + strings.Repeat(`"/a",`, 20) + `"/b"]}`,
	} {
		patch(bad, http.StatusBadRequest)
	}
	want("/c.jpg", uploaded)
	patch(`{"picture":""}`, http.StatusOK)
	want()
}
