package sheet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
)

// matchLocations finds the shop's location for each of the file's, and adds those that it lacks.
func (r *run) matchLocations(ctx context.Context) error {
	if err := r.Inventory.CheckLocation(ctx, "location", r.Location); err != nil {
		return err
	}
	known, err := r.Inventory.Locations(ctx)
	if err != nil {
		return err
	}
	r.codes, r.severalLocations = map[string]string{"": cmp.Or(r.Location, stock.MainLocation)}, len(known) > 1
	inFile := r.plan.locations
	switch {
	case r.plan.format.stockOnly && r.Stock == Keep:
		return nil
	case len(inFile) > 1 && r.Location != "":
		return fault.Invalid("location", "cannot be chosen, as the file names its own: %s", quoted(inFile))
	case len(inFile) == 1 && (r.Location != "" || !r.severalLocations && r.plan.format.stockOnly):
		r.codes[inFile[0]] = r.codes[""]
		return nil
	}
	var added []stock.Location
	for _, name := range inFile {
		i := findLocation(known, name)
		if i < 0 && !r.plan.isExport { // a location is never deleted, so a typing error must not make one
			return r.Inventory.CheckLocation(ctx, "location", name)
		} else if i < 0 {
			l := stock.Location{Code: strings.TrimSpace(fmt.Sprintf("%.*s", stock.MaxLocationCode, name)), Name: name}
			i, known, added = len(known), append(known, l), append(added, l)
		}
		if other := slices.IndexFunc(inFile, func(other string) bool { return r.codes[other] == known[i].Code }); other >= 0 {
			return fault.New(fault.InvalidRequest, "%q and %q in the file are one location in the shop: keep one of them", inFile[other], name)
		}
		r.codes[name] = known[i].Code
	}
	if r.severalLocations = len(known) > 1; len(known) > stock.MaxLocations {
		return fault.New(fault.InvalidRequest, "the file's locations would take the shop past %d", stock.MaxLocations)
	}
	return r.addLocations(ctx, added)
}

// findLocation gives the index of the location that a file names, in any letter case, or -1. A code outranks a name, which several may share.
func findLocation(known []stock.Location, name string) int {
	if i := slices.IndexFunc(known, func(l stock.Location) bool { return strings.EqualFold(l.Code, name) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(known, func(l stock.Location) bool { return strings.EqualFold(l.Name, name) })
}

func (r *run) addLocations(ctx context.Context, added []stock.Location) error {
	for _, l := range added {
		if !r.summary.Preview {
			if err := r.Inventory.AddLocation(ctx, l); err != nil {
				return fmt.Errorf("add the location %q: %w", l.Name, err)
			}
		}
		r.summary.NewLocations = append(r.summary.NewLocations, l.Code)
	}
	return nil
}

// addLocation records a location that the file names, and gives its first spelling there.
func (t *table) addLocation(name string) string {
	if i := slices.IndexFunc(t.locations, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 {
		return t.locations[i]
	}
	if err := fault.CheckName("location", name, stock.MaxLocationName); err != nil {
		t.problems.add(0, "", "%.60q: the %v", name, err)
	} else if len(t.locations) == stock.MaxLocations {
		t.problems.add(0, "", "with %.60q the file has more than %d locations", name, stock.MaxLocations)
	} else {
		t.locations = append(t.locations, name)
	}
	return name
}

// at gives the column that has c for one location.
func (c column) at(location string) column { return c + "@" + column(location) }

// addLocationColumn reads the column at index as c for a location.
func (t *table) addLocationColumn(c column, location string, index int) {
	c = c.at(t.addLocation(location))
	if t.has(c) {
		t.problems.add(t.headerRow, "", "two columns are named %.60q: remove one", t.header[index])
	}
	t.columns[c] = index
}
