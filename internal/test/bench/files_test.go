package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func fileWorkloads() []workload {
	rows := func(r *fixture, table string) int { return testdb.Value[int](r, r.DB, "SELECT COUNT(*) FROM "+table) }
	return []workload{
		{"audit", func(r *fixture) figures { return r.command(rows(r, "orders"), "audit", "--dsn", r.dsn) }},
		{"export/products", func(r *fixture) figures { return r.command(rows(r, "product"), "export", "products", "--dsn", r.dsn) }},
		{"export/orders", func(r *fixture) figures { return r.command(rows(r, "orders"), "export", "orders", "--dsn", r.dsn) }},
		{"export/movements", func(r *fixture) figures {
			movements := shoptest.Audit(r, r.DB).Movements
			return r.command(movements, "export", "movements", "--dsn", r.dsn)
		}},
		{"import/new", func(r *fixture) figures {
			return r.command(r.products, "import", r.shopifyFile(), "--dsn", testdb.Blank(r))
		}},
		{"import/add", func(r *fixture) figures {
			return r.command(r.products, "import", r.deliveryFile(), "--stock=add", "--dsn", r.dsn)
		}},
	}
}

// command times one run of `shop args...`, which handles some rows.
func (r *fixture) command(rows int, args ...string) figures {
	var complaints strings.Builder
	cmd := shoptest.Command(r, args...)
	cmd.Stderr = &complaints
	start := time.Now()
	if err := cmd.Run(); err != nil {
		r.Fatalf("%v: %s", err, &complaints)
	}
	took := time.Since(start).Seconds()
	return figures{rate: float64(rows) / took}.with("s", took)
}

func (r *fixture) shopifyFile() string {
	return r.file("Handle,Title,Body (HTML),Published,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price", func(i int) string {
		return fmt.Sprintf("style-%[1]d,Style %[1]d,<p>Made to <b>last</b>.</p>,true,Size,%d,%s,%d,19.50", i/4, i%4, sku(i), i%50)
	})
}

func (r *fixture) deliveryFile() string {
	return r.file("sku,quantity", func(i int) string { return fmt.Sprint(sku(i), ",", 1+i%9) })
}

func (r *fixture) file(header string, row func(i int) string) string {
	lines := []string{header}
	for i := range r.products {
		lines = append(lines, row(i))
	}
	path := filepath.Join(r.TempDir(), "products.csv")
	r.check(os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	return path
}
