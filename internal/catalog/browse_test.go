package catalog_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

// A countingConnector counts the rows that queries give.
type countingConnector struct {
	driver.Connector
	rows *atomic.Int64
}

func (c countingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return countingConn{conn.(store.Conn), c.rows}, nil
}

type countingConn struct {
	store.Conn
	rows *atomic.Int64
}

func (c countingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.Conn.QueryContext(ctx, query, args)
	return countingRows{rows, c.rows}, err
}

type countingRows struct {
	driver.Rows
	rows *atomic.Int64
}

func (c countingRows) Next(row []driver.Value) error {
	c.rows.Add(1)
	return c.Rows.Next(row)
}

func newCountingFixture(t *testing.T) (*fixture, *atomic.Int64) {
	t.Helper()
	rows := new(atomic.Int64)
	db := testdb.Open(t, testdb.DSN(t), func(c driver.Connector) driver.Connector { return countingConnector{c, rows} })
	return &fixture{t: t, Catalog: catalog.New(db, stock.New(db))}, rows
}

func (s *fixture) put(units int64, products map[string]catalog.Details) {
	s.t.Helper()
	for skus := range slices.Chunk(slices.Sorted(maps.Keys(products)), 250) { // as an import does: locking them has a time limit
		if _, err := s.Save(s.t.Context(), skus, catalog.Cause{}, func(i int, p *catalog.Product, _ bool) error {
			p.Details, p.Stock = products[skus[i]], units
			return nil
		}); err != nil {
			s.t.Fatal(err)
		}
	}
}

func (s *fixture) page(c *catalog.Catalog, search string) []catalog.Summary {
	s.t.Helper()
	page, err := c.Page(s.t.Context(), search, "", 24)
	if err != nil {
		s.t.Fatal(err)
	}
	return page.Items
}

func TestSearchFindsTextAsPeopleTypeIt(t *testing.T) {
	s := newFixture(t)
	s.put(9, map[string]catalog.Details{
		"1": {Name: "Ann's jam"}, "2": {Name: "Łódź poster"}, "3": {Name: "纯羊毛围巾"}, "4": {Name: "Cape"}, "5": {Name: "Cap, wool"},
		"6": {Name: "Backpack", Variant: "Red", Group: "b"}, "7": {Name: "Backpack", Variant: "Navy", Group: "b"},
		"8": {Name: "O’Brien T-shirt"}, "9": {Name: "Straße ＸＬ"}, "10": {Name: "Battery box"}, "11": {Name: "Knives"},
	})
	for search, want := range map[string]string{
		"Ann’s": "1", "anns": "1", "lodz": "2", "ŁÓDŹ": "2", "羊毛": "3", "毛": "3", "caps": "5", "backpacks navy": "7", "navy backpack": "7",
		"navy ckpa": "7", "navy red": "", "o'brien": "8", "tshirts": "8", "t shirt brien": "8", "strasse xl": "9", "batteries boxes": "10", "knife": "11",
	} {
		var shop, admin string
		for _, found := range s.page(s.Catalog, search) {
			shop += found.SKU
		}
		page, err := s.Search(t.Context(), catalog.Search{Words: search}, "", 24)
		for _, found := range page.Items {
			admin += found.SKU
		}
		if shop != want || admin != want || err != nil {
			t.Errorf("%q finds %q in the shop and %q, %v in the admin, want %q", search, shop, admin, err, want)
		}
	}
}

func TestPagesReadFewRowsHoweverLargeTheGroups(t *testing.T) {
	s, rows := newCountingFixture(t)
	products := map[string]catalog.Details{}
	for i := range 24 * 200 {
		products[fmt.Sprint(i)] = catalog.Details{Name: fmt.Sprint("Coat ", i/200), Group: fmt.Sprint(i / 200), Price: int64(i % 200)}
	}
	s.put(9, products)
	s.page(s.Catalog, "")
	s.put(9, map[string]catalog.Details{"0": {Name: "Coat 0", Group: "0", Price: 999}})
	for search, want := range map[string]int{"": 24, "coat": 24, "hat": 0} {
		rows.Store(0)
		if page := s.page(s.Catalog, search); len(page) != want || rows.Load() > int64(want+8) || want > 0 && (page[0].Variants != 200 || page[0].HighPrice != 999) {
			t.Errorf("%q read %d rows for %+v", search, rows.Load(), page)
		}
	}
	visit, hangUp := context.WithCancel(t.Context())
	hangUp()
	if _, err := s.Page(visit, "coat", "", 24); !errors.Is(err, context.Canceled) {
		t.Errorf("an abandoned search gave %v", err)
	}
}

func TestASummaryLeadsWithWhatIsInStock(t *testing.T) {
	s := newFixture(t)
	s.put(0, map[string]catalog.Details{"a": {Name: "Hat", Group: "g"}, "b": {Name: "Hat", Group: "g", Picture: "https://example.com/b.jpg"}})
	s.put(2, map[string]catalog.Details{"c": {Name: "Hat", Group: "g"}, "d": {Name: "Hat", Group: "g"}, "e": {Name: "Hat", Group: "g", Hidden: true}})
	if got := s.page(s.Catalog, "")[0]; got.SKU != "c" || got.Stock != 4 || got.Variants != 4 || !strings.HasSuffix(got.Picture, "b.jpg") {
		t.Errorf("got %+v", got)
	}
}

func TestASummaryOfALargeGroupCountsUntilItsStockIsPlain(t *testing.T) {
	s := newFixture(t)
	const size = 40
	for group, inStock := range []map[int]int64{{}, {0: 9, 39: 9}, {5: 9, 39: 9}, {0: 1, 5: 1, 39: 1}, {30: 2, 20: 2}, {39: 7}} {
		products := map[int64]map[string]catalog.Details{}
		for i := range size {
			if products[inStock[i]] == nil {
				products[inStock[i]] = map[string]catalog.Details{}
			}
			products[inStock[i]][fmt.Sprint(group, "-", i)] = catalog.Details{Name: fmt.Sprint("Coat ", group), Variant: fmt.Sprint("v", i), Group: fmt.Sprint(group), Position: int64(i)}
		}
		for units, details := range products {
			s.put(units, details)
		}
	}
	for search, want := range map[string]string{
		"":    "0-0:0 1-0:9 2-5:9 3-0:3 4-20:4 5-39:7",
		"v39": "0-39:0 1-39:9 2-39:9 3-39:3 4-20:4 5-39:7",
	} {
		got := list.Map(s.page(s.Catalog, search), func(s catalog.Summary) string { return fmt.Sprint(s.SKU, ":", s.Stock) })
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %v, want %s", search, got, want)
		}
	}
}

func TestAFollowedIndexIsReadyBeforeItsFirstPage(t *testing.T) {
	s, rows := newCountingFixture(t)
	products := map[string]catalog.Details{}
	for i := range 500 {
		products[fmt.Sprint(i)] = catalog.Details{Name: "Coat", Group: "coat"}
	}
	s.put(9, products)
	rows.Store(0)
	go s.Follow(t.Context())
	testdb.Eventually(t, "the products are read", func() bool { return rows.Load() > 500 })
	if page := s.page(s.Catalog, ""); len(page) != 1 || rows.Load() >= 1000 {
		t.Errorf("%d rows were read for %+v", rows.Load(), page)
	}
}

func TestAnIndexThatFollowsEditsEqualsANewOne(t *testing.T) {
	s := newFixture(t)
	follower := catalog.New(s.db, s.Inventory)
	edits := rapid.MapOfN(rapid.StringMatching("[a-h]"), rapid.Custom(func(t *rapid.T) catalog.Details {
		return catalog.Details{
			Name: rapid.StringMatching("[xyz]{2}").Draw(t, "name"), Group: rapid.StringMatching("[gh]?").Draw(t, "group"),
			Hidden: rapid.Bool().Draw(t, "hidden"), Price: rapid.Int64Range(0, 9).Draw(t, "price"), Position: rapid.Int64Range(0, 2).Draw(t, "position"),
		}
	}), 1, 3)
	for seed := range 60 {
		s.put(9, edits.Example(seed))
		if seed%20 == 19 { // as after a restored backup
			testdb.Exec(t, s.db, "DELETE FROM product_edit")
		}
		for _, search := range []string{"", "x"} {
			if got, want := s.page(follower, search), s.page(catalog.New(s.db, s.Inventory), search); !slices.Equal(got, want) {
				t.Fatalf("after edit %d, %q gives %+v, want %+v", seed, search, got, want)
			}
		}
	}
}

func BenchmarkPage(b *testing.B) {
	db := testdb.New(b)
	defer testdb.Exec(b, db, "TRUNCATE product") // deleting them would outlast the limit on a statement
	const digit = "(SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	for first := 0; first < 250_000; first += 10_000 {
		testdb.Exec(b, db, fmt.Sprintf(`INSERT INTO product (sku, name, variant, group_name, stock)
			SELECT CONCAT('P', n), CONCAT(IF(n < 20000, 'A ', ''), ELT(1 + n DIV 200 %% 2, 'Woollen scarf', 'Leather backpack'), ' model ', IF(n < 20000, n DIV 200, n)),
				ELT(1 + n %% 3, 'Navy / M', 'Red / L', 'Sand / S'), IF(n < 20000, n DIV 200, ''), IF(n < 20000 AND n DIV 200 %% 2, 0, 9)
			FROM (SELECT %d + a.n + 10 * b.n + 100 * c.n + 1000 * d.n AS n FROM %[2]s a, %[2]s b, %[2]s c, %[2]s d) numbers`, first, digit))
	}
	products := catalog.New(db, stock.New(db))
	for _, c := range [][2]string{
		{"first", ""}, {"groups", "scarf"}, {"sold-out-groups", "backpacks"}, {"rare", "model 249999"}, {"common-words-apart", "scarf leather"}, {"one-letter", "q"},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				if _, err := products.Page(b.Context(), c[1], "", 24); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
