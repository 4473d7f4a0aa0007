package sheet

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/merge"
)

// A Winner decides a conflict: a field that was edited in an export, and has also changed in the shop since.
type Winner string

// The winners.
const (
	Nobody   Winner = "" // the row is refused
	FileWins Winner = "file"
	ShopWins Winner = "shop"
)

var skuField = merge.Fields[string]{merge.NewField("sku", "SKU", func(sku *string) *string { return sku })}

// skuMark starts an as_exported cell, so that a copied row cannot pass for another product's.
func skuMark(sku string) string { return string(skuField.Baseline(sku)) }

// asExported records what an export shows of a product.
func asExported(p *catalog.Product) string {
	return skuMark(p.SKU) + string(catalog.Fields.Baseline(asInFile(p.Details)))
}

// asInFile drops the kind of line end that a form sent, which a file cannot keep.
func asInFile(d catalog.Details) catalog.Details {
	d.Description = unixLines(d.Description)
	return d
}

func (e *entry) readAsExported(r *row) {
	if e.asExported = strings.Clone(strings.ToUpper(r.value(colAsExported))); e.asExported == "" {
		return
	}
	if _, ok := merge.ParseBaseline(e.asExported[min(len(skuMark("")), len(e.asExported)):]); !ok {
		r.unreadable(colAsExported, "the cell was changed: export again, or empty it to write the whole row")
	}
}

// baseline gives what the entry's author was shown of a product. A row that no export wrote changes whatever differs.
func (e *entry) baseline(sku string, stored catalog.Details) merge.Baseline {
	if e.asExported == "" {
		return catalog.Fields.Baseline(stored)
	} else if shown, ok := strings.CutPrefix(e.asExported, skuMark(sku)); ok {
		return merge.Baseline(shown)
	}
	return ""
}

// mergeDetails writes the details that the entry's author changed, and gives those.
func (d *decider) mergeDetails(e *entry, p *catalog.Product) (changed merge.Fields[catalog.Details], err error) {
	stored := asInFile(p.Details)
	sent := stored
	copyFields(&sent, &e.Details, e.given)
	// Another program's mark says only that it does not count the product. If this shop may, the mark would oversell it.
	if !d.plan.format.own && sent.Untracked && !stored.Untracked && p.Version > 1 {
		sent.Untracked = false
		d.note(e, p, "it stays tracked, as it has been stocked or edited in the shop: if nobody counts it, say so on its page")
	}
	if sent == stored {
		return nil, nil
	}
	// Otherwise the same import, run again, would show what it hid. In an export, the merchant means it.
	if d.HideNew && !e.wasExported && e.asExported == "" && stored.Hidden && !sent.Hidden {
		sent.Hidden = true
		d.note(e, p, "it stays hidden, as this import keeps new products hidden: import the file without that to show it")
	}
	result := catalog.Fields.Merge(e.baseline(p.SKU, stored), sent, stored)
	changed = result.Changed
	if len(result.Conflicts) > 0 {
		text := d.describeConflicts(result.Conflicts, stored, sent)
		d.summary.Conflicts = append(d.summary.Conflicts, Note{e.row, p.SKU, text})
		key := conflictKey(p.SKU, result.Conflicts, stored)
		d.summary.ConflictKeys = append(d.summary.ConflictKeys, key)
		switch _, shown := slices.BinarySearch(d.ShownConflicts, key); {
		case d.Conflicts == Nobody:
			return nil, fmt.Errorf("someone else changed it since the export: %s", text)
		case d.Conflicts == FileWins && d.ShownConflicts != nil && !shown:
			return nil, fmt.Errorf("someone else changed it since the preview: %s", text)
		case d.Conflicts == FileWins:
			changed = append(changed, result.Conflicts...)
		}
		d.note(e, p, "%s: the %s's stands", text, d.Conflicts)
	}
	var newer []string
	for _, f := range catalog.Fields {
		switch {
		case slices.Contains(changed.Names(), f.Name):
			f.Copy(&p.Details, sent)
		case f.Differs(sent, stored) && !slices.Contains(result.Conflicts.Names(), f.Name):
			newer = append(newer, f.Name)
		}
	}
	if len(newer) > 0 {
		d.note(e, p, "changed in the shop since the export, not edited in the file, and so kept: %s", strings.Join(newer, ", "))
	}
	return changed, nil
}

// conflictKey changes with the shop's side of a conflict.
func conflictKey(sku string, conflicts merge.Fields[catalog.Details], stored catalog.Details) string {
	sum := sha256.Sum256(fmt.Append(nil, sku, conflicts.Names(), conflicts.Baseline(stored)))
	return hex.EncodeToString(sum[:8])
}

func (d *decider) describeConflicts(conflicts merge.Fields[catalog.Details], stored, sent catalog.Details) string {
	parts := make([]string, len(conflicts))
	for i, f := range conflicts {
		inShop, inFile := excerpts(d.cell(stored, f.Name), d.cell(sent, f.Name))
		parts[i] = fmt.Sprintf("%s is %q in the shop and %q in the file", f.Name, inShop, inFile)
	}
	return strings.Join(parts, "; ")
}

// excerpts shortens two texts to the part in which they start to differ.
func excerpts(a, b string) (shortA, shortB string) {
	const length = 80
	x, y, same := []rune(a), []rune(b), 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	cut := func(text []rune) (short string) {
		if same > length/2 && max(len(x), len(y)) > length {
			short, text = "…", text[same-length/4:]
		}
		if len(text) > length {
			return short + string(text[:length]) + "…"
		}
		return short + string(text)
	}
	return cut(x), cut(y)
}
