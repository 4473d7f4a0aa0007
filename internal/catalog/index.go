package catalog

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/wait"
)

const (
	// indexStep is the most products that one query reads for the index.
	indexStep = 20_000
	// followEvery is short enough for an import to edit fewer products than one step reads.
	followEvery = time.Second
)

// An index is a node's copy of what finds and orders the visible products. It has nothing that a sale
// changes. It is in memory because a table that finds any part of a word needs a row for each
// letter of each name, which imports would pay for. Readers share it, so an edit makes a new one.
type index struct {
	edition int64
	byName  []signedEntry
}

// Follow builds the index and keeps it up with edits until ctx ends, so that pages seldom wait for either.
func (c *Catalog) Follow(ctx context.Context) {
	for more := true; more; more = wait.Sleep(ctx, followEvery) {
		if _, _, err := c.indexes.Load(ctx, struct{}{}); err != nil {
			slog.Debug("the catalogue's index was not refreshed", "error", err)
		}
	}
}

// noteEdits tells every node's index which products to read again. The caller has locked the catalog.
func noteEdits(ctx context.Context, tx *store.Tx, drafts []draft) error {
	drafts = slices.DeleteFunc(slices.Clone(drafts), func(d draft) bool { return d.exists && d.after.Details == d.before.Details })
	if len(drafts) == 0 {
		return nil
	}
	last, err := tx.BrowseEdition(ctx)
	if err != nil {
		return err
	}
	edits := make([]dbgen.BrowseNoteEditParams, len(drafts))
	for i, d := range drafts {
		edits[i] = dbgen.BrowseNoteEditParams{SKU: d.after.SKU, Edition: last + 1}
	}
	return store.BufferRows(ctx, tx, (*dbgen.Queries).BrowseNoteEdit, edits)
}

// readIndex brings the index up to date. It reads the edition before the products, so an edit in between is read again next time.
func (c *Catalog) readIndex(ctx context.Context, _ []struct{}) (map[struct{}]*index, error) {
	edition, err := c.browse.BrowseEdition(ctx)
	if err != nil {
		return nil, err
	}
	if c.index == nil || edition != c.index.edition {
		next, err := c.readEdits(ctx, edition)
		if err != nil {
			return nil, err
		}
		next.edition, c.index = edition, next
	}
	return map[struct{}]*index{{}: c.index}, nil
}

// readEdits reads every product instead if many were edited, or if a restored backup has set the edition back.
func (c *Catalog) readEdits(ctx context.Context, edition int64) (*index, error) {
	if c.index != nil && edition > c.index.edition {
		rows, err := c.browse.BrowseEntriesEdited(ctx, dbgen.BrowseEntriesEditedParams{Since: c.index.edition, Limit: indexStep})
		if err != nil {
			return nil, err
		}
		if len(rows) < indexStep {
			edited, fresh := make(map[string]bool, len(rows)), make([]dbgen.BrowseEntriesRow, len(rows))
			for i, row := range rows {
				edited[row.SKU], fresh[i] = true, dbgen.BrowseEntriesRow(row)
			}
			return c.index.replace(edited, fresh), nil
		}
	}
	for x, after := new(index), ""; ; {
		rows, err := c.browse.BrowseEntries(ctx, dbgen.BrowseEntriesParams{After: after, Limit: indexStep})
		if err != nil {
			return nil, err
		}
		if x = x.replace(nil, rows); len(rows) < indexStep {
			return x, nil
		}
		after = rows[len(rows)-1].SKU
	}
}

// replace gives an index without the products that were edited, and with the visible ones among rows.
// It shares the entries that neither touches.
func (x *index) replace(edited map[string]bool, rows []dbgen.BrowseEntriesRow) *index {
	var fresh []signedEntry
	joining, texts := map[string][]looseMember{}, folder{}
	for _, row := range rows {
		if row.Hidden {
			continue
		}
		p := looseMember{row.SKU, texts.fold(row.Name), texts.fold(row.Variant), traits{row.Price, row.Position, row.PictureLength > 0}}
		if row.GroupName == "" {
			fresh = append(fresh, newEntry("", []looseMember{p}))
		} else {
			joining[row.GroupName] = append(joining[row.GroupName], p)
		}
	}
	kept := make([]signedEntry, 0, len(x.byName)+len(fresh)+len(joining))
	var products []looseMember
	for _, e := range x.byName {
		group := e.at(e.group)
		if joining[group] == nil && !e.hasAny(edited) {
			kept = append(kept, e)
		} else if products = e.appendUnedited(append(products[:0], joining[group]...), edited); len(products) > 0 {
			fresh = append(fresh, newEntry(group, products))
			delete(joining, group)
		}
	}
	for group, products := range joining {
		fresh = append(fresh, newEntry(group, products))
	}
	return &index{byName: mergeEntries(kept, fresh)}
}

// mergeEntries adds fresh entries to sorted ones, from the back so that each moves once.
func mergeEntries(sorted, fresh []signedEntry) []signedEntry {
	slices.SortFunc(fresh, func(a, b signedEntry) int { return a.place().compare(b.place()) })
	all := slices.Grow(sorted, len(fresh))[:len(sorted)+len(fresh)]
	for i, e := range slices.Backward(fresh) {
		at := countThrough(sorted, e.place())
		copy(all[at+i+1:], sorted[at:])
		all[at+i], sorted = e, sorted[:at]
	}
	return all
}

// countThrough gives how many of the sorted entries stand at or before a place.
func countThrough(sorted []signedEntry, p place) int {
	before, exact := slices.BinarySearchFunc(sorted, p, func(e signedEntry, p place) int { return e.place().compare(p) })
	if exact {
		return before + 1
	}
	return before
}

// find gives the first matches after a place.
func (x *index) find(q query, after place, most int) (found []*entry) {
	for i := countThrough(x.byName, after); i < len(x.byName) && len(found) < most; i++ {
		if e := &x.byName[i]; e.signature.covers(&q.signature) && e.matches(q) {
			found = append(found, e.entry)
		}
	}
	return found
}
