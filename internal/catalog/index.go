package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// indexStep is the most products that one query reads for the index.
const indexStep = 20_000

// An index is a node's copy of what finds and orders the visible products. It has nothing that a sale
// changes. It is in memory because a table that finds any part of a word needs a row for each
// letter of each name, which imports would pay for. Readers share it, so an edit makes a new one.
type index struct {
	edition int64
	byName  []signedEntry
	groups  map[string][]*entry // each in the order of its page
}

// An entry is one product of an index.
type entry struct {
	place
	variant, group  string // the variant is folded
	price, position int64
	hasPicture      bool
}

// A place is where a product stands in the catalogue.
type place struct{ name, sku string } // the name is folded

func (p place) compare(other place) int {
	if order := strings.Compare(p.name, other.name); order != 0 {
		return order
	}
	return strings.Compare(p.sku, other.sku)
}

// A signedEntry keeps the signature outside its entry, so that a search passes most products without a look at them.
type signedEntry struct {
	signature signature
	*entry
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
	var entries []signedEntry
	if c.index != nil && edition > c.index.edition {
		rows, err := c.browse.BrowseEntriesEdited(ctx, dbgen.BrowseEntriesEditedParams{Since: c.index.edition, Limit: indexStep})
		if err != nil {
			return nil, err
		}
		if len(rows) < indexStep {
			edited := make(map[string]bool, len(rows))
			for _, row := range rows {
				edited[row.SKU], entries = true, appendEntry(entries, dbgen.BrowseEntriesRow(row))
			}
			return c.index.replace(edited, entries), nil
		}
	}
	for after := ""; ; {
		rows, err := c.browse.BrowseEntries(ctx, dbgen.BrowseEntriesParams{After: after, Limit: indexStep})
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			after, entries = row.SKU, appendEntry(entries, row)
		}
		if len(rows) < indexStep {
			return new(index).replace(nil, entries), nil
		}
	}
}

func appendEntry(entries []signedEntry, row dbgen.BrowseEntriesRow) []signedEntry {
	if row.Hidden {
		return entries
	}
	e := &entry{
		place: place{fold(row.Name), row.SKU}, variant: fold(row.Variant), group: row.GroupName,
		price: row.Price, position: row.Position, hasPicture: row.PictureLength > 0,
	}
	return append(entries, signedEntry{signatureOf(e.name + " " + e.variant), e})
}

// replace gives an index without the products that were edited, and with the fresh entries.
func (x *index) replace(edited map[string]bool, fresh []signedEntry) *index {
	slices.SortFunc(fresh, func(a, b signedEntry) int { return a.compare(b.place) })
	next := &index{byName: make([]signedEntry, 0, len(x.byName)+len(fresh)), groups: make(map[string][]*entry, len(x.groups))}
	joined := map[string][]*entry{} // by each group that changes
	for _, e := range fresh {
		if e.group != "" {
			joined[e.group] = append(joined[e.group], e.entry)
		}
	}
	for _, e := range x.byName {
		if edited[e.sku] {
			if e.group != "" && joined[e.group] == nil {
				joined[e.group] = []*entry{}
			}
			continue
		}
		for len(fresh) > 0 && fresh[0].compare(e.place) < 0 {
			next.byName, fresh = append(next.byName, fresh[0]), fresh[1:]
		}
		next.byName = append(next.byName, e)
	}
	next.byName = append(next.byName, fresh...)

	maps.Copy(next.groups, x.groups)
	for group, members := range joined {
		members = append(members, slices.DeleteFunc(slices.Clone(x.groups[group]), func(e *entry) bool { return edited[e.sku] })...)
		slices.SortFunc(members, func(a, b *entry) int { return cmp.Or(cmp.Compare(a.position, b.position), cmp.Compare(a.sku, b.sku)) })
		if next.groups[group] = members; len(members) == 0 {
			delete(next.groups, group)
		}
	}
	return next
}

// find gives the first matches after a place. A group is found once, as its match with the lowest SKU.
func (x *index) find(q query, after place, most int) (found []*entry) {
	start, exact := slices.BinarySearchFunc(x.byName, after, func(e signedEntry, p place) int { return e.compare(p) })
	if exact {
		start++
	}
	firsts := map[string]*entry{}
	for i := start; i < len(x.byName); i++ {
		e := &x.byName[i]
		if !e.signature.covers(&q.signature) || !q.matches(e.name, e.variant) {
			continue
		}
		if e.group != "" && firsts[e.group] == nil {
			first := e.entry
			for _, member := range x.groups[e.group] {
				if member.sku < first.sku && q.matches(member.name, member.variant) {
					first = member
				}
			}
			firsts[e.group] = first
		}
		if e.group == "" || firsts[e.group] == e.entry {
			if found = append(found, e.entry); len(found) == most {
				break
			}
		}
	}
	return found
}

// members gives the products that share e's page, with those that match first.
func (x *index) members(e *entry, q query) []*entry {
	if e.group == "" {
		return []*entry{e}
	}
	var matching, others []*entry
	for _, member := range x.groups[e.group] {
		if q.matches(member.name, member.variant) {
			matching = append(matching, member)
		} else {
			others = append(others, member)
		}
	}
	return append(matching, others...)
}
