package storefront

import (
	"slices"
	"strings"

	"github.com/shop/shop/internal/catalog"
)

// An option is one way to change what is chosen. It leads to another product of the group.
type option struct {
	Label  string
	Offer  catalog.Offer
	Chosen bool
}

// optionRows lays out a group for choosing. Variants such as "Blue / M" give a
// row of colours and a row of sizes, in place of one row with every pairing.
func optionRows(listing catalog.Listing, chosen catalog.Offer) [][]option {
	if len(listing) == 1 {
		return nil
	}
	values := splitLabels(listing)
	current := values[slices.IndexFunc(listing, func(o catalog.Offer) bool { return o.SKU == chosen.SKU })]
	rows := make([][]option, len(current))
	for axis := range rows {
		places, best := map[string]int{}, []int{}
		for i, offer := range listing {
			label, score := values[i][axis], similarity(values[i], current, offer)
			place, seen := places[label]
			switch {
			case !seen:
				places[label], best = len(best), append(best, score)
				rows[axis] = append(rows[axis], option{label, offer, label == current[axis]})
			case score > best[place]:
				best[place], rows[axis][place].Offer = score, offer
			}
		}
	}
	return rows
}

// similarity favours keeping what is chosen in the upper rows, so that choosing from the top down reaches every product.
func similarity(values, current []string, offer catalog.Offer) (score int) {
	for axis := range values {
		if values[axis] == current[axis] {
			score |= 2 << (len(values) - axis)
		}
	}
	return score + int(min(offer.Available(), 1))
}

// splitLabels gives each offer's value on each axis. Labels that do not split alike stay whole.
func splitLabels(listing catalog.Listing) [][]string {
	const maxAxes = 4
	split, whole := make([][]string, len(listing)), make([][]string, len(listing))
	seen, alike := map[string]bool{}, true
	for i, offer := range listing {
		label := listing.Label(offer)
		if seen[label] {
			label, alike = label+" ("+offer.SKU+")", false
		}
		seen[label] = true
		split[i], whole[i] = strings.SplitN(label, " / ", maxAxes), []string{label}
		alike = alike && len(split[i]) == len(split[0])
	}
	if alike {
		return split
	}
	return whole
}
