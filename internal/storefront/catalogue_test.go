package storefront_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/test/shoptest"
)

var (
	tileName = regexp.MustCompile(`<h2><a href="[^"]*">([^<]*)</a>`)
	nextPage = regexp.MustCompile(`href="([^"]*)" rel="next"`)
)

// browse lists the names on a page of the catalogue and on all that follow it.
func (s *shopper) browse(path string) (names []string) {
	s.t.Helper()
	body := s.get(path).want(http.StatusOK).body
	for _, name := range tileName.FindAllStringSubmatch(body, -1) {
		names = append(names, html.UnescapeString(name[1]))
	}
	if next := nextPage.FindStringSubmatch(body); next != nil {
		names = append(names, s.browse(html.UnescapeString(next[1]))...)
	}
	return names
}

func shelve(t *testing.T, node *shoptest.Node, details ...catalog.Details) {
	t.Helper()
	skus := make([]string, len(details))
	for i := range skus {
		skus[i] = fmt.Sprintf("P%03d", i)
	}
	_, err := node.Catalog.Save(t.Context(), skus, catalog.Cause{}, func(i int, p *catalog.Product, _ bool) error {
		p.Details, p.Stock = details[i], 7
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestPagesListEachVisibleGroupOnce(t *testing.T) {
	t.Parallel()
	node := start(t)
	var details []catalog.Details
	var want []string
	for i := range 40 {
		name := fmt.Sprintf("Boot %02d", i)
		details = append(details,
			catalog.Details{Name: name, Group: name, Hidden: true},
			catalog.Details{Name: name, Group: name},
			catalog.Details{Name: "Wide " + name, Group: name},
			catalog.Details{Name: "Same name"},
			catalog.Details{Name: "Secret boot", Hidden: true})
		want = append(want, name)
	}
	shelve(t, node, details...)
	s := newShopper(t, node)
	if got := s.browse("/?q=boot"); !slices.Equal(got, want) {
		t.Errorf("the search lists %q", got)
	}
	if got := s.browse("/?q=wide"); len(got) != 40 {
		t.Errorf("a search for a group's later product lists %q", got)
	}
	if got := s.browse("/"); !slices.Equal(got, append(want, slices.Repeat([]string{"Same name"}, 40)...)) {
		t.Errorf("the catalogue lists %q", got)
	}
	s.get("/product?sku=P000").want(http.StatusNotFound)
	s.get("/product?sku=P004").want(http.StatusNotFound)
	s.get("/?after=nonsense").want(http.StatusBadRequest)
	s.get("/?q=%ff").want(http.StatusBadRequest)
	s.get("/no/such/page").want(http.StatusNotFound, "no page at this address")
}

func TestSearch(t *testing.T) {
	t.Parallel()
	node := start(t)
	shelve(t, node, catalog.Details{Name: "Café mug"}, catalog.Details{Name: "100% wool"}, catalog.Details{Name: `a_b\c`}, catalog.Details{Name: "Mug tree 'oak'"})
	s := newShopper(t, node)
	for search, want := range map[string][]string{
		"MUG":        {"Café mug", "Mug tree 'oak'"},
		" mug  cafe": {"Café mug"},
		"%":          {"100% wool"},
		"_":          {`a_b\c`},
		`\`:          {`a_b\c`},
		"'oak'":      {"Mug tree 'oak'"},
		"mug wool":   nil,
	} {
		if got := s.browse("/?q=" + url.QueryEscape(search)); !slices.Equal(got, want) {
			t.Errorf("%q finds %q, want %q", search, got, want)
		}
	}
}

func TestVariantsShareAPage(t *testing.T) {
	t.Parallel()
	node := start(t)
	shelve(t, node,
		catalog.Details{Name: "Coat", Group: "coat", Variant: "Large", Position: 2, Price: 2000},
		catalog.Details{Name: "Coat", Group: "coat", Variant: "Withdrawn", Position: 1, Price: 1, Hidden: true},
		catalog.Details{Name: "Coat", Group: "coat", Variant: "Small", Price: 1500, Description: "Warm and dry."})
	s := newShopper(t, node)
	s.get("/").want(http.StatusOK, "From $15.00", "2 options")
	s.get("/product?sku=P000").want(http.StatusOK, "$20.00 Chosen: Large Small Large 7 in stock", "Warm and dry.")
}

func TestEveryVariantCanBeChosen(t *testing.T) {
	t.Parallel()
	node := start(t)
	groups := map[string][]string{
		"sparse": {"Red / S / Wool", "Red / M / Silk", "Blue / M / Wool", "Blue / L / Silk", "Blue / L / Wool", "Green / XL / Hemp"},
		"uneven": {"Red / S", "Blue"},
		"twins":  {"Red / S", "Red / S", ""},
	}
	var details []catalog.Details
	var firsts []string
	for _, group := range []string{"sparse", "uneven", "twins"} {
		firsts = append(firsts, fmt.Sprintf("P%03d", len(details)))
		for _, variant := range groups[group] {
			details = append(details, catalog.Details{Name: group, Group: group, Variant: variant})
		}
	}
	shelve(t, node, details...)
	s := newShopper(t, node)
	s.get("/product?sku=P002").want(http.StatusOK, "Chosen: Blue Red Blue Green Chosen: M S M L XL Chosen: Wool Wool Silk Hemp")

	optionLink := regexp.MustCompile(`sku=(\w+)#variants`)
	reached := firsts
	for i := 0; i < len(reached); i++ {
		for _, link := range optionLink.FindAllStringSubmatch(s.get("/product?sku="+reached[i]).body, -1) {
			if !slices.Contains(reached, link[1]) {
				reached = append(reached, link[1])
			}
		}
	}
	if len(reached) != len(details) {
		t.Errorf("of %d products, the options lead to %q", len(details), reached)
	}
}

func TestPagesAskForUploadsAtTheirOwnSize(t *testing.T) {
	t.Parallel()
	node := start(t)
	upload, elsewhere := "/pictures/"+strings.Repeat("a", 32)+".jpg", "https://example.com/hat.jpg"
	shelve(t, node, catalog.Details{Name: "Coat", Picture: upload}, catalog.Details{Name: "Hat", Picture: elsewhere})
	s := newShopper(t, node)
	for path, want := range map[string]string{"/": upload + "?size=medium", "/product?sku=P000": upload + "?size=large", "/?q=hat": elsewhere} {
		if !strings.Contains(s.get(path).body, `src="`+want+`"`) {
			t.Errorf("%s does not show %s", path, want)
		}
	}
}
