package lab

import (
	"context"
	"fmt"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/lab/labdb"
)

// A productSet is one round's products. Its orders all have one customer, by which they are counted.
type productSet struct {
	Settings
	queries  *labdb.Queries
	customer string
	skus     []string
}

func (l *Lab) newProductSet(ctx context.Context, settings Settings) (productSet, error) {
	round := l.rounds.Add(1)
	s := productSet{Settings: settings, queries: l.queries, customer: fmt.Sprintf("round-%d", round), skus: []string{fmt.Sprintf("lamp-%d", round)}}
	for i := 1; i < settings.SKUs; i++ {
		s.skus = append(s.skus, fmt.Sprintf("%s.%d", s.skus[0], i))
	}
	_, err := l.setupNode.Catalog.Save(ctx, s.skus, catalog.Cause{Actor: "lab"}, func(_ int, p *catalog.Product, _ bool) error {
		p.Name, p.Price, p.Stock = "Lamp", 4900, settings.Stock
		return nil
	})
	return s, err
}

// A level is what became of one product.
type level struct {
	orders, sold int64 // pending and paid
	remaining    int64 // by the stock column
}

// levels gives each product's level, and a count with their sums.
func (s productSet) levels(ctx context.Context) ([]level, Count, error) {
	sales, err := s.queries.CountSales(ctx, s.customer)
	if err != nil {
		return nil, Count{}, err
	}
	products, err := s.queries.CountStock(ctx, s.skus)
	bySKU := make(map[string]level, len(products))
	for _, row := range sales {
		bySKU[row.SKU] = level{orders: row.Orders, sold: row.Units}
	}
	for _, row := range products {
		l := bySKU[row.SKU]
		l.remaining = row.Stock
		bySKU[row.SKU] = l
	}
	levels := make([]level, len(s.skus))
	var count Count
	for i, sku := range s.skus {
		l := bySKU[sku]
		levels[i] = l
		count.Stock += s.Stock
		count.Sold += l.sold
		count.Remaining += l.remaining
		count.Miscounted += max(l.sold+l.remaining-s.Stock, s.Stock-l.sold-l.remaining)
	}
	return levels, count, err
}
