package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// An Edit sets the Details of the product skus[i], which is locked meanwhile. A product that
// does not exist yet starts from defaults, and only then may the Edit set its opening Stock.
// An Edit runs again if its transaction does.
type Edit func(i int, p *Product, exists bool) error

// ErrSkip, returned by an Edit, leaves that product alone and goes on.
var ErrSkip = errors.New("skip this product")

// A Cause is recorded with the movement when an Edit sets an opening stock, or starts or ends tracking.
type Cause struct {
	Reason string
	Actor  string
}

var errEditsStock = errors.New("catalog: an edit changed the quantities of a product that exists")

var errSKUTaken = &fault.Error{Code: fault.AlreadyExists, Field: "sku", Detail: "a product has this SKU already; edit it, or choose another"}

// Create adds a product with p's details and stock.
func (c *Catalog) Create(ctx context.Context, p Product, actor string) (Product, error) {
	saved, err := c.Save(ctx, []string{p.SKU}, Cause{Actor: actor}, creating(p))
	return saved[p.SKU], err
}

func creating(p Product) Edit {
	return func(_ int, fresh *Product, exists bool) error {
		if exists {
			return errSKUTaken
		}
		fresh.Details, fresh.Stock = p.Details, p.Stock
		return nil
	}
}

// Update edits a product's details. Unless revision is 0, it must be the product's own.
func (c *Catalog) Update(ctx context.Context, sku string, revision int64, edit func(*Details)) (Product, error) {
	return c.UpdateAs(ctx, "", sku, revision, edit)
}

// UpdateAs is Update by someone whom a movement can name.
func (c *Catalog) UpdateAs(ctx context.Context, actor, sku string, revision int64, edit func(*Details)) (Product, error) {
	if stock.CheckSKU("sku", sku) != nil {
		return Product{}, stock.NotFound(sku)
	}
	saved, err := c.Save(ctx, []string{sku}, Cause{Actor: actor}, func(_ int, p *Product, exists bool) error {
		if !exists {
			return stock.NotFound(sku)
		}
		if revision != 0 && revision != p.Revision {
			return fault.New(fault.Stale, "the product was edited since revision %d; read it again and repeat the change", revision)
		}
		edit(&p.Details)
		return nil
	})
	return saved[sku], err
}

// Save creates and edits products in one transaction, and returns them as saved.
// The skus must be distinct. A product that edit leaves as it was is not written.
//
// A rule that an edit changes is changed for the whole group. Otherwise, when a
// product joins a group, the stricter rules of the two stand: moving it lifts no limit.
func (c *Catalog) Save(ctx context.Context, skus []string, cause Cause, edit Edit) (map[string]Product, error) {
	var saved map[string]Product
	err := c.edits.Transact(ctx, func(tx *store.Tx) error {
		err := c.SaveIn(ctx, tx, skus, cause, edit)
		if err == nil {
			saved, err = getMany(ctx, tx.Queries, skus)
		}
		return err
	})
	return saved, err
}

// SaveIn is Save within the caller's transaction.
func (c *Catalog) SaveIn(ctx context.Context, tx *store.Tx, skus []string, cause Cause, edit Edit) error {
	return c.saveIn(ctx, tx, skus, cause, edit, acceptAll)
}

// saveIn lets review refuse the changes, which include those to the groups' other products.
func (c *Catalog) saveIn(ctx context.Context, tx *store.Tx, skus []string, cause Cause, edit Edit, review func([]draft) error) error {
	for _, sku := range skus {
		if err := stock.CheckSKU("sku", sku); err != nil {
			return err
		}
	}
	drafts, err := makeDrafts(ctx, tx, skus, edit)
	if err != nil {
		return err
	}
	others, err := shareRules(ctx, tx, drafts)
	if err != nil {
		return err
	}
	if err := review(append(others, drafts...)); err != nil {
		return err
	}
	if err := saveDetails(ctx, tx, drafts); err != nil {
		return err
	}
	if err := noteEdits(ctx, tx, drafts); err != nil {
		return err
	}
	return c.saveStock(ctx, tx, drafts, cause)
}

// A draft is a product before and after its edit.
type draft struct {
	before, after Product
	exists        bool
	setsStart     bool // the edit itself changed the start, and not the joining of a group
}

// makeDrafts locks the products, runs the edits, and returns the results sorted by SKU.
func makeDrafts(ctx context.Context, tx *store.Tx, skus []string, edit Edit) ([]draft, error) {
	if err := tx.CatalogLock(ctx); err != nil {
		return nil, err
	}
	if _, err := tx.ProductLevelsForUpdate(ctx, skus); err != nil {
		return nil, err
	}
	current, err := getMany(ctx, tx.Queries, skus)
	if err != nil {
		return nil, err
	}
	drafts := make([]draft, 0, len(skus))
	for i, sku := range skus {
		p, exists := current[sku]
		if !exists {
			p = Product{SKU: sku, Details: Details{LowStock: DefaultLowStock}}
		}
		d := draft{before: p, after: p, exists: exists}
		if err := edit(i, &d.after, exists); errors.Is(err, ErrSkip) {
			continue
		} else if err := cmp.Or(err, d.after.Check()); err != nil {
			return nil, err
		}
		if exists && d.after.Quantities != p.Quantities {
			return nil, errEditsStock
		} else if !exists {
			if err := fault.CheckRange("stock", d.after.Stock, 0, stock.MaxStock); err != nil {
				return nil, err
			}
		}
		d.after.SaleStartsAt = d.after.SaleStartsAt.UTC().Truncate(time.Microsecond) // as it will be read back
		d.after.SetPictures(d.after.Pictures())                                      // if the first was removed, the next takes its place
		d.setsStart = !d.after.SaleStartsAt.Equal(p.SaleStartsAt)
		drafts = append(drafts, d)
	}
	slices.SortFunc(drafts, func(a, b draft) int { return cmp.Compare(a.before.SKU, b.before.SKU) })
	return drafts, nil
}

func saveDetails(ctx context.Context, tx *store.Tx, drafts []draft) error {
	var products []dbgen.ProductSaveParams
	var pages []dbgen.ProductPageSaveParams
	for _, d := range drafts {
		p := d.after
		if !d.exists || p.Details != d.before.Details {
			products = append(products, dbgen.ProductSaveParams{
				SKU: p.SKU, Price: p.Price, Name: p.Name, Variant: p.Variant, Position: p.Position, Hidden: p.Hidden, LowStock: p.LowStock,
				GroupName: p.Group, LimitPerCustomer: p.LimitPerCustomer, SaleStartsAt: store.NullTime(p.SaleStartsAt),
				Untracked: p.Untracked, ExpectedOn: store.NullTime(p.ExpectedOn), TaxClass: p.TaxClassName(),
			})
		}
		if p.Description != d.before.Description || p.Picture != d.before.Picture || p.MorePictures != d.before.MorePictures {
			pages = append(pages, dbgen.ProductPageSaveParams{SKU: p.SKU, Description: p.Description, Picture: p.Picture, MorePictures: sql.NullString{String: p.MorePictures, Valid: true}})
		}
	}
	if err := store.BufferRows(ctx, tx, (*dbgen.Queries).ProductSave, products); err != nil {
		return err
	}
	return store.BufferRows(ctx, tx, (*dbgen.Queries).ProductPageSave, pages)
}

func (c *Catalog) saveStock(ctx context.Context, tx *store.Tx, drafts []draft, cause Cause) error {
	movements := map[string][]stock.Movement{}
	for _, d := range drafts {
		sku := d.after.SKU
		if d.exists && d.after.Untracked != d.before.Untracked {
			reason := map[bool]string{false: "tracked", true: "untracked"}[d.after.Untracked]
			movements[sku] = []stock.Movement{{Kind: stock.Tracking, Reason: reason, Actor: cause.Actor}}
		}
		if !d.exists && d.after.Stock != 0 {
			movements[sku] = []stock.Movement{{Kind: stock.Opening, Delta: d.after.Stock, Reason: cause.Reason, Actor: cause.Actor}}
		} else if !d.exists {
			movements[sku] = nil
		}
	}
	ledger, err := c.inventory.Open(ctx, tx, slices.Collect(maps.Keys(movements)), false) // makeDrafts has locked the rows
	if err != nil {
		return err
	}
	for sku, list := range movements {
		if list == nil {
			ledger.RecordEmpty(sku)
		}
		for _, m := range list {
			ledger.Account(sku).Move(m)
		}
	}
	return ledger.Save(ctx, stock.CompareAndSet)
}
