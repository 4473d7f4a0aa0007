package stock

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// MainLocation is the location that every shop has, and the one that "" stands for.
const MainLocation = "main"

// Limits on locations.
const (
	MaxLocations    = 100
	MaxLocationCode = 64
	MaxLocationName = 255
)

// A Location is a place where units lie. It is never deleted.
type Location struct{ Code, Name string }

// Locations lists main, and then the others by code.
func (inv *Inventory) Locations(ctx context.Context) ([]Location, error) {
	return listLocations(ctx, inv.db.Queries)
}

func listLocations(ctx context.Context, q *dbgen.Queries) ([]Location, error) {
	rows, err := q.LocationList(ctx)
	locations := []Location{{MainLocation, "Main"}}
	for _, row := range rows {
		locations = append(locations, Location(row))
	}
	return locations, err
}

// AddLocation adds a location whose code differs from all others by more than letter case.
func (inv *Inventory) AddLocation(ctx context.Context, added Location) error {
	if err := cmp.Or(fault.CheckName("name", added.Name, MaxLocationName), fault.CheckName("code", added.Code, MaxLocationCode)); err != nil {
		return err
	}
	return inv.edits.Transact(ctx, func(tx *store.Tx) error {
		if err := tx.CatalogLock(ctx); err != nil {
			return err
		}
		switch locations, err := listLocations(ctx, tx.Queries); {
		case err != nil:
			return err
		case slices.ContainsFunc(locations, func(l Location) bool { return strings.EqualFold(l.Code, added.Code) }):
			return &fault.Error{Code: fault.AlreadyExists, Field: "code", Detail: "a location has this code already; choose another"}
		case len(locations) >= MaxLocations:
			return fault.New(fault.LimitExceeded, "a shop can have at most %d locations", MaxLocations)
		}
		return tx.LocationInsert(ctx, dbgen.LocationInsertParams(added))
	})
}

// CheckLocation refuses a code that is no location's, naming field. "" is main.
func (inv *Inventory) CheckLocation(ctx context.Context, field, code string) error {
	return checkLocation(ctx, inv.db.Queries, field, code)
}

func checkLocation(ctx context.Context, q *dbgen.Queries, field, code string) error {
	if code == "" || code == MainLocation {
		return nil
	}
	locations, err := listLocations(ctx, q)
	codes := make([]string, len(locations))
	for i, l := range locations {
		codes[i] = l.Code
	}
	if err == nil && !slices.Contains(codes, code) {
		return fault.Invalid(field, "must be one of the shop's locations (%s), not %.64q", strings.Join(codes, ", "), code)
	}
	return err
}

// A Balance is a product's quantities and where its units lie, as of one moment.
type Balance struct {
	Quantities
	Locations []LocationStock // main, and then each that has ever had the product
}

// LocationStock is what one location has of a product.
type LocationStock struct {
	Location string
	OnHand   int64
}

// Balance reads one product's balance. Concurrent calls share a query.
func (inv *Inventory) Balance(ctx context.Context, sku string) (Balance, error) {
	balance, found, err := inv.balances.Load(ctx, sku)
	if err == nil && !found {
		err = NotFound(sku)
	}
	return balance, err
}

// Balances reads those of the products that exist among skus.
func (inv *Inventory) Balances(ctx context.Context, skus []string) (map[string]Balance, error) {
	return ReadBalances(ctx, inv.db.Queries, skus)
}

// ReadBalances is Balances within the caller's transaction or snapshot.
func ReadBalances(ctx context.Context, q *dbgen.Queries, skus []string) (map[string]Balance, error) {
	rows, err := q.LocationBalances(ctx, skus)
	balances := make(map[string]Balance, len(skus))
	for _, row := range rows {
		b, seen := balances[row.SKU]
		if !seen {
			b.Quantities = Quantities{Stock: row.Stock, Deficit: row.Deficit, Committed: row.Committed, Incoming: row.Incoming, Version: row.Version}
			b.Locations = []LocationStock{{Location: MainLocation}}
		}
		if row.Location.String == MainLocation {
			b.Locations[0].OnHand = row.OnHand.Int64
		} else if row.Location.Valid {
			b.Locations = append(b.Locations, LocationStock{row.Location.String, row.OnHand.Int64})
		}
		balances[row.SKU] = b
	}
	return balances, err
}
