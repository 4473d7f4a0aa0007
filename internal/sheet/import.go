package sheet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// A StockMode says what a file's quantities do to products that exist. A new product always starts with its own.
type StockMode string

// The modes.
const (
	Keep  StockMode = ""      // nothing
	Add   StockMode = "add"   // they are a delivery
	Count StockMode = "count" // they are what is on the shelf, committed units included
)

// Options are the merchant's choices for one import.
type Options struct {
	Stock     StockMode
	HideNew   bool // hides every new product; only an export can then show one that is hidden
	Conflicts Winner
	// ShownConflicts, unless nil, is the sorted keys of the only conflicts that the file may win.
	ShownConflicts []string

	Location    string    // of the quantities in a file that names none; "" is main
	AsOf        time.Time // when they were counted; zero is when the shop exported them, or else ConfirmedAt
	ConfirmedAt time.Time // zero is now
	Actor       string    // recorded with the movements
}

// Check refuses a choice that does not exist.
func (o Options) Check() error {
	switch {
	case o.Stock != Keep && o.Stock != Add && o.Stock != Count:
		return fault.Invalid("stock", "must be add or count, not %.40q", o.Stock)
	case o.Conflicts != Nobody && o.Conflicts != FileWins && o.Conflicts != ShopWins:
		return fault.Invalid("conflicts", "must be file or shop, not %.40q", o.Conflicts)
	case !o.AsOf.IsZero() && o.Stock != Count:
		return fault.Invalid("as_of", "is the time of a count: import the file as one, or leave the time out")
	}
	return nil
}

// An Importer takes plans into a shop.
type Importer struct {
	DB        *store.DB
	Catalog   *catalog.Catalog
	Inventory *stock.Inventory
}

// Orders for a product wait while a chunk has its row locked, so chunks are small.
const (
	chunkRows  = 250
	chunkBytes = 512 << 10
)

// Preview says what Apply would do now, and neither locks nor writes.
func (im Importer) Preview(ctx context.Context, plan *Plan, opts Options) (Summary, error) {
	r := im.newRun(plan, opts)
	r.summary.Preview = true
	return r.finish(r.eachChunk(ctx, r.previewChunk))
}

// Apply imports the plan, in many short transactions. progress may be nil.
// The summary is good beside an error too: it says how far the import came.
func (im Importer) Apply(ctx context.Context, plan *Plan, opts Options, progress func(done, total int)) (Summary, error) {
	r := im.newRun(plan, opts)
	r.progress = progress
	err := r.eachChunk(ctx, r.applyChunk)
	if err == nil && opts.Stock == Add {
		// Ignore the error: the delete may have committed, and a retry would then add the stock twice.
		// If it has not, the next import of this file adds nothing, and says why.
		_ = im.DB.ImportProgressDelete(context.WithoutCancel(ctx), plan.digest[:])
	}
	return r.finish(err)
}

// A run is one pass over a plan. Its summary has only what has been committed.
type run struct {
	Importer
	importContext
	summary  Summary
	progress func(done, total int)
}

func (im Importer) newRun(plan *Plan, opts Options) *run {
	return &run{Importer: im, importContext: importContext{Options: opts, plan: plan}, summary: Summary{
		Format: plan.format.name, Total: len(plan.entries), Ignored: plan.ignored, Lacking: plan.lacking, remarks: slices.Clip(plan.remarks),
		Notes: slices.Clone(plan.leftOut), noQuantities: !plan.hasQuantities,
	}}
}

func (r *run) finish(err error) (Summary, error) {
	for _, list := range []notes{r.summary.Changes, r.summary.Notes, r.summary.Refused, r.summary.Short} {
		list.sorted()
	}
	r.summary.resumable = err != nil && !r.summary.Preview && !errors.Is(err, ErrOvertaken) && fault.CodeOf(err) != fault.InvalidRequest
	return r.summary, err
}

func (r *run) eachChunk(ctx context.Context, do func(ctx context.Context, entries []*entry, skus []string) (Summary, error)) error {
	switch err := r.Check(); {
	case err != nil:
		return err
	case r.Stock == Add && r.plan.format.stockOnly:
		return fault.New(fault.InvalidRequest, "the file lists all the stock that Shopify has, and is no delivery: import it as a count")
	case r.Stock == Add && r.plan.isExport:
		return fault.New(fault.InvalidRequest, "the file is this shop's export, so adding it would double the stock: import it as a count, or list only the delivery, in the columns sku and quantity")
	case r.Stock != Keep && !r.plan.hasQuantities:
		return fault.New(fault.InvalidRequest, "the file has no column of quantities to %s: say which column is the stock, or leave stock as it is", r.Stock)
	}
	entries, skus, err := r.prepare(ctx)
	if err != nil {
		return err
	}
	for from := r.summary.Done; from < len(entries); from = r.summary.Done {
		if err := ctx.Err(); err != nil {
			return err
		}
		to := from + chunkLength(entries[from:])
		// A chunk that has begun is not cancelled, so that the summary is exact.
		part, err := do(context.WithoutCancel(ctx), entries[from:to], skus[from:to])
		if err != nil {
			return err
		}
		r.summary.add(part)
		if r.progress != nil {
			r.progress(r.summary.Done, r.summary.Total)
		}
	}
	return nil
}

// prepare settles all that the chunks share, and gives the entries with their SKUs.
func (r *run) prepare(ctx context.Context) (entries []*entry, skus []string, err error) {
	if r.now, err = r.DB.ServerNow(ctx); err != nil {
		return nil, nil, err
	}
	if !r.AsOf.IsZero() {
		request, err := r.Inventory.PrepareCount(ctx, stock.CountRequest{AsOf: r.AsOf})
		if err != nil {
			return nil, nil, err
		}
		r.AsOf = request.AsOf
	}
	if err := r.matchLocations(ctx); err != nil {
		return nil, nil, err
	}
	if err := r.resume(ctx); err != nil {
		return nil, nil, err
	}
	if entries, err = respellGroups(ctx, r.DB.Queries, r.plan.entries); err != nil {
		return nil, nil, err
	}
	if r.positions, err = openingPositions(ctx, r.DB.Queries, entries); err != nil {
		return nil, nil, err
	}
	skus, err = r.chooseSKUs(ctx, entries)
	return entries, skus, err
}

func (r *run) chooseSKUs(ctx context.Context, entries []*entry) ([]string, error) {
	shop, err := variantKeys(ctx, r.DB.Queries, entries)
	if err != nil {
		return nil, err
	}
	skus := assignSKUs(entries, shop)
	if !r.plan.format.own {
		r.keptSKU, err = keepFormerSKUs(ctx, r.DB.Queries, entries, skus)
	}
	return skus, err
}

func chunkLength(entries []*entry) int {
	size := 0
	for i, e := range entries {
		if size += len(e.Description); i == chunkRows || size > chunkBytes {
			return i
		}
	}
	return len(entries)
}

// resume skips what an interrupted import has added. The other modes can simply do it again.
func (r *run) resume(ctx context.Context) error {
	if r.Stock != Add {
		return nil
	}
	if !r.summary.Preview {
		if err := r.DB.ImportProgressStart(ctx, r.plan.digest[:]); err != nil {
			return fmt.Errorf("start the import: %w", err)
		}
	}
	done, err := r.DB.ImportProgressGet(ctx, r.plan.digest[:])
	if store.UnlessNoRows(err) != nil {
		return fmt.Errorf("look for an interrupted import: %w", err)
	}
	r.summary.Done, r.summary.Resumed = int(done), int(done)
	return nil
}

func (r *run) previewChunk(ctx context.Context, entries []*entry, skus []string) (Summary, error) {
	products, err := r.Catalog.GetMany(ctx, skus)
	if err != nil {
		return Summary{}, err
	}
	d := decider{importContext: &r.importContext}
	for i, e := range entries {
		p, exists := products[skus[i]]
		p.SKU = skus[i]
		_ = d.decide(e, &p, exists) // a refusal is in the summary
	}
	err = d.restock(ctx, r.Inventory, nil)
	return d.summary, err
}

func (r *run) applyChunk(ctx context.Context, entries []*entry, skus []string) (Summary, error) {
	var d decider
	apply := func(tx *store.Tx) error {
		d = decider{importContext: &r.importContext}
		if err := r.advance(ctx, tx, len(entries)); err != nil {
			return err
		}
		err := r.Catalog.SaveIn(ctx, tx, skus, catalog.Cause{Reason: importReason, Actor: r.Actor}, func(i int, p *catalog.Product, exists bool) error {
			return d.decide(entries[i], p, exists)
		})
		if err != nil {
			return err
		}
		return d.restock(ctx, r.Inventory, tx)
	}
	// A lock timeout is retried too, so that one slow transaction does not end a long import.
	err := r.DB.Retry(func() error { return r.DB.Try(ctx, apply) }, func(err error) bool { return store.IsLostRace(err) || store.IsLockTimeout(err) })
	return d.summary, err
}

// advance records the progress in the transaction that adds the stock.
func (r *run) advance(ctx context.Context, tx *store.Tx, by int) error {
	if r.Stock != Add {
		return nil
	}
	was := int64(r.summary.Done)
	moved, err := tx.ImportProgressAdvance(ctx, dbgen.ImportProgressAdvanceParams{Digest: r.plan.digest[:], Was: was, Done: was + int64(by)})
	if err == nil && moved == 0 {
		return ErrOvertaken
	}
	return err
}

// ErrOvertaken ends one of two imports that add the same file at once, as after a double click.
var ErrOvertaken = fault.New(fault.Stale, "another import is adding this same file, and will finish it: do not import it again")
