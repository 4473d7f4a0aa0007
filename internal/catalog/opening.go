package catalog

import "time"

// An Opening is a way in which an edit lets shoppers buy what they could not. Orders
// cannot be taken back, so a person is asked first.
type Opening int

// The openings.
const (
	GoesOnSale   Opening = iota // it was hidden or scheduled, and can now be bought
	StartsInPast                // it gets a start that has passed, which is mostly a typing error
	LosesLimit
	LeavesGroup // whose limit or future start it shared
)

// Unconfirmed refuses an edit until its author has agreed to its openings. It has the SKUs of each.
type Unconfirmed map[Opening]map[string]bool

func (Unconfirmed) Error() string { return "the edit opens a sale, and was not confirmed" }

func (u Unconfirmed) add(drafts []draft) {
	now := time.Now()
	for _, d := range drafts {
		before, after := d.before, d.after
		for opening, happens := range map[Opening]bool{
			GoesOnSale:   d.exists && !before.onSale(now) && after.onSale(now),
			StartsInPast: d.setsStart && !after.SaleStartsAt.IsZero() && !after.SaleStartsAt.After(now),
			LosesLimit:   before.LimitPerCustomer > 0 && after.LimitPerCustomer == 0,
			LeavesGroup:  before.Group != "" && after.Group != before.Group && (before.LimitPerCustomer > 0 || before.SaleStartsAt.After(now)),
		} {
			if !happens {
				continue
			}
			if u[opening] == nil {
				u[opening] = map[string]bool{}
			}
			u[opening][after.SKU] = true
		}
	}
}

func (d Details) onSale(now time.Time) bool { return !d.Hidden && !d.SaleStartsAt.After(now) }

func acceptAll([]draft) error { return nil }

// refuseOpenings gives the review of a person's edit.
func refuseOpenings(confirmed bool) func([]draft) error {
	if confirmed {
		return acceptAll
	}
	return func(drafts []draft) error {
		openings := Unconfirmed{}
		if openings.add(drafts); len(openings) > 0 {
			return openings
		}
		return nil
	}
}
