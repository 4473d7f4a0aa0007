package catalog

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// An entry is one listing of an index: a group's visible products, or one product. All its text is in one
// string, so that it is small, is searched in one sweep of memory, and costs the garbage collector nothing by the product.
type entry struct {
	text    string
	members []member // in the order of its page
	group   span
	lowest  int32 // the member with the lowest SKU, which gives the entry its place
}

// A span is a part of an entry's text.
type span struct{ start, end uint32 }

// A member is one product of an entry.
type member struct {
	sku, name, variant span
	traits
}

type traits struct {
	price, position int64
	hasPicture      bool
}

// A looseMember is a member outside an entry. Its name and variant are folded.
type looseMember struct {
	sku, name, variant string
	traits
}

// A signedEntry keeps the signature outside its entry, so that a search passes most listings without a look at them.
type signedEntry struct {
	signature signature
	*entry
}

// A place is where a listing stands in the catalogue.
type place struct{ name, sku string } // the name is folded

func (p place) compare(other place) int {
	if order := strings.Compare(p.name, other.name); order != 0 {
		return order
	}
	return strings.Compare(p.sku, other.sku)
}

// newEntry takes at least one product, and reorders them.
func newEntry(group string, products []looseMember) signedEntry {
	slices.SortFunc(products, func(a, b looseMember) int {
		return cmp.Or(cmp.Compare(a.position, b.position), strings.Compare(a.sku, b.sku))
	})
	var text []byte
	add := func(part string) span {
		text = append(text, part...)
		return span{uint32(len(text) - len(part)), uint32(len(text))}
	}
	e := signedEntry{entry: &entry{members: make([]member, len(products)), group: add(group)}}
	var name span
	for i, p := range products {
		if i == 0 || p.name != products[i-1].name {
			name, e.signature = add(p.name), e.signature.or(signatureOf(p.name))
		}
		e.members[i], e.signature = member{add(p.sku), name, add(p.variant), p.traits}, e.signature.or(signatureOf(p.variant))
		if p.sku < products[e.lowest].sku {
			e.lowest = int32(i)
		}
	}
	e.text = string(text)
	return e
}

func (e *entry) at(s span) string { return e.text[s.start:s.end] }

func (e *entry) sku(member int32) string { return e.at(e.members[member].sku) }

func (e *entry) place() place { return place{e.at(e.members[e.lowest].name), e.sku(e.lowest)} }

func (e *entry) priceRange() (low, high int64) {
	low = e.members[0].price
	for _, m := range e.members {
		low, high = min(low, m.price), max(high, m.price)
	}
	return low, high
}

// appendUnedited takes the entry apart, leaving out the products that were edited.
func (e *entry) appendUnedited(products []looseMember, edited map[string]bool) []looseMember {
	for _, m := range e.members {
		if !edited[e.at(m.sku)] {
			products = append(products, looseMember{e.at(m.sku), e.at(m.name), e.at(m.variant), m.traits})
		}
	}
	return products
}

func (e *entry) hasAny(skus map[string]bool) bool {
	return len(skus) > 0 && slices.ContainsFunc(e.members, func(m member) bool { return skus[e.at(m.sku)] })
}

// matching gives the numbers of the members that match. It searches a name once for all neighbours that share it.
func (e *entry) matching(q query) iter.Seq[int] {
	return func(yield func(int) bool) {
		var room [searchWords]*term
		var rest []*term
		for i := range e.members {
			m := &e.members[i]
			if i == 0 || m.name != e.members[i-1].name {
				rest = q.appendMissing(room[:0], e.at(m.name))
			}
			if allIn(rest, e.at(m.variant)) && !yield(i) {
				return
			}
		}
	}
}

func (e *entry) matches(q query) bool {
	for range e.matching(q) {
		return true
	}
	return false
}

// matchesFirst gives the numbers of all members, with those that match before the others.
func (e *entry) matchesFirst(q query) []int32 {
	order, matched := make([]int32, 0, len(e.members)), make([]bool, len(e.members))
	for i := range e.matching(q) {
		matched[i], order = true, append(order, int32(i))
	}
	for i := range e.members {
		if !matched[i] {
			order = append(order, int32(i))
		}
	}
	return order
}
