package sheet

import (
	"bufio"
	"context"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// An Exporter writes a shop's data as CSV.
type Exporter struct {
	DB     *store.DB
	Period Period // of orders, payments and movements
}

// Export writes one of the exports, by its name.
func (e Exporter) Export(ctx context.Context, w io.Writer, what string, currency money.Currency) error {
	if (what == "products" || what == "to-ship") && e.Period != (Period{}) {
		return fault.New(fault.InvalidRequest, "%s is the shop as it is now, and takes no from or to; orders, payments and movements do", what)
	}
	switch what {
	case "products":
		return e.Products(ctx, w, currency)
	case "orders":
		return e.Orders(ctx, w, currency)
	case "payments":
		return e.Payments(ctx, w, currency)
	case "movements":
		return e.Movements(ctx, w)
	case "to-ship":
		return e.ToShip(ctx, w)
	}
	return fault.New(fault.NotFound, "only products, orders, payments, movements and to-ship can be exported")
}

// pageRows bounds what an export holds in memory.
const pageRows = 500

// A page writes the rows that follow its last call's, and returns how many it read.
type page func(q *dbgen.Queries, out *csv.Writer) (int, error)

// A view is what an export knows of the shop before its first row.
type view struct {
	at        time.Time
	locations []string // their codes, or none in a shop that has only main
}

// export writes one unchanging view of the shop, a page at a time.
func (e Exporter) export(ctx context.Context, w io.Writer, header []string, next page) error {
	return e.exportView(ctx, w, func(view) []string { return header }, next)
}

// exportView is export with a header that depends on the shop.
func (e Exporter) exportView(ctx context.Context, w io.Writer, header func(view) []string, next page) error {
	return e.DB.Snapshot(ctx, func(q *dbgen.Queries) error {
		v, err := readView(ctx, q)
		if err != nil {
			return err
		}
		// A failed write stays with the buffer, so each page's Flush reports them all.
		buffer := bufio.NewWriterSize(w, 64<<10)
		_, _ = buffer.WriteString("\uFEFF") // without it, Excel garbles accents
		out := csv.NewWriter(buffer)
		_ = out.Write(header(v))
		for read := pageRows; read == pageRows; {
			if read, err = next(q, out); err != nil {
				return err
			}
			if err := buffer.Flush(); err != nil {
				return err
			}
		}
		return nil
	})
}

func readView(ctx context.Context, q *dbgen.Queries) (v view, err error) {
	others, err := q.LocationList(ctx) // the first read fixes the snapshot
	if err != nil {
		return v, err
	}
	if len(others) > 0 {
		v.locations = []string{stock.MainLocation}
	}
	for _, l := range others {
		v.locations = append(v.locations, l.Code)
	}
	v.at, err = q.ServerNow(ctx)
	return v, err
}

// Products writes every product as CSV, in the form that Read takes back.
func (e Exporter) Products(ctx context.Context, w io.Writer, currency money.Currency) error {
	var v view
	header := func(seen view) (names []string) {
		v = seen
		for _, c := range productColumns {
			names = append(names, string(c))
		}
		for _, c := range []column{colOnHand, colExported} {
			for _, location := range v.locations {
				names = append(names, string(c.at(location)))
			}
		}
		return names
	}
	after := ""
	return e.exportView(ctx, w, header, func(q *dbgen.Queries, out *csv.Writer) (int, error) {
		products, err := catalog.ProductsAfter(ctx, q, after, pageRows)
		if err != nil {
			return 0, err
		}
		balances, err := v.balances(ctx, q, products)
		for _, p := range products {
			_ = out.Write(v.productRecord(&p, balances[p.SKU], currency))
			after = p.SKU
		}
		return len(products), err
	})
}

func (v view) balances(ctx context.Context, q *dbgen.Queries, products []catalog.Product) (map[string]stock.Balance, error) {
	if len(v.locations) == 0 {
		return map[string]stock.Balance{}, nil
	}
	return stock.ReadBalances(ctx, q, catalog.SKUs(products))
}

func (v view) productRecord(p *catalog.Product, balance stock.Balance, currency money.Currency) []string {
	record := make([]string, len(productColumns))
	for i, c := range productColumns {
		if record[i] = productCell(p, c, currency); textColumns[c] {
			record[i] = escapeCell(record[i])
		} else if c == colExportedAt {
			record[i] = instant(v.at)
		}
	}
	onHand := slices.Repeat([]string{"0"}, len(v.locations))
	for _, l := range balance.Locations {
		onHand[slices.Index(v.locations, l.Location)] = whole(l.OnHand)
	}
	return append(append(record, onHand...), onHand...)
}

var textColumns = map[column]bool{colSKU: true, colName: true, colVariant: true, colGroup: true, colPicture: true, colMorePictures: true, colDescription: true, colExpected: true}

func productCell(p *catalog.Product, c column, currency money.Currency) string {
	switch c {
	case colSKU:
		return p.SKU
	case colName:
		return p.Name
	case colVariant:
		return p.Variant
	case colGroup:
		return p.Group
	case colPosition:
		return whole(p.Position)
	case colPrice:
		return currency.Decimal(p.Price)
	case colCurrency:
		return string(currency)
	case colOnHand, colExported:
		return whole(p.OnHand())
	case colCommitted:
		return whole(p.Committed)
	case colQuantity:
		return whole(p.Stock)
	case colLowStock:
		return whole(p.LowStock)
	case colHidden:
		return strconv.FormatBool(p.Hidden)
	case colLimit:
		return whole(p.LimitPerCustomer)
	case colStart:
		return instant(p.SaleStartsAt)
	case colPicture:
		return p.Picture
	case colMorePictures:
		return p.MorePictures
	case colAsExported:
		return asExported(p)
	case colDescription:
		return p.Description
	case colIncoming:
		return whole(p.Incoming)
	case colShort:
		return whole(p.Short())
	case colTaxClass:
		return p.TaxClassName()
	case colTracked:
		return strconv.FormatBool(!p.Untracked)
	case colExpected:
		if !p.ExpectedOn.IsZero() {
			return p.ExpectedOn.Format(time.DateOnly)
		}
	}
	return ""
}

func whole(n int64) string { return strconv.FormatInt(n, 10) }

func instant(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
