package sheet

import (
	"bufio"
	"context"
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/store"
)

// An Exporter writes a shop's data as CSV.
type Exporter struct{ DB *store.DB }

// pageRows bounds what an export holds in memory.
const pageRows = 500

// A page writes the rows that follow its last call's, and returns how many it read.
type page func(q *dbgen.Queries, out *csv.Writer) (int, error)

// export writes one unchanging view of the shop, a page at a time.
func (e Exporter) export(ctx context.Context, w io.Writer, header []string, next page) error {
	return e.DB.Snapshot(ctx, func(q *dbgen.Queries) error {
		// A failed write stays with the buffer, so each page's Flush reports them all.
		buffer := bufio.NewWriterSize(w, 64<<10)
		_, _ = buffer.WriteString("\uFEFF") // without it, Excel garbles accents
		out := csv.NewWriter(buffer)
		_ = out.Write(header)
		for read := pageRows; read == pageRows; {
			var err error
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

// Products writes every product as CSV, in the form that Read takes back.
func (e Exporter) Products(ctx context.Context, w io.Writer, currency money.Currency) error {
	header, record := make([]string, len(productColumns)), make([]string, len(productColumns))
	for i, c := range productColumns {
		header[i] = string(c)
	}
	after := ""
	return e.export(ctx, w, header, func(q *dbgen.Queries, out *csv.Writer) (int, error) {
		products, err := catalog.ProductsAfter(ctx, q, after, pageRows)
		for _, p := range products {
			for i, c := range productColumns {
				if record[i] = productCell(&p, c, currency); textColumns[c] {
					record[i] = escapeCell(record[i])
				}
			}
			_ = out.Write(record)
			after = p.SKU
		}
		return len(products), err
	})
}

var textColumns = map[column]bool{colSKU: true, colName: true, colVariant: true, colGroup: true, colPicture: true, colDescription: true}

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
	case colAsExported:
		return asExported(p)
	case colDescription:
		return p.Description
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
