package sheet

import (
	"fmt"
	"strings"

	"github.com/shop/shop/internal/english"
)

// A Summary says what an import did, or in a preview would do.
type Summary struct {
	Format  string
	Preview bool
	Ignored []string // columns that mean nothing to the shop

	// Total is the products in the file. Done falls short of it only beside an
	// error. Resumed is the part of Done that an interrupted import had done.
	Total, Done, Resumed int

	Created, Updated, Unchanged int
	Hidden, Untracked           int // of those created
	StockKept                   int // existing products whose quantity in the file was not used

	Opening        int64 // units of the new products
	Added, Removed int64 // units of the existing ones

	LeftMain int64 // units that the file has placed in other locations

	NewLocations []string

	Short   []Note // products of which a count found fewer than orders hold
	Changes []Note // one for each product created or updated
	Notes   []Note // rows that were not taken just as they stand
	Refused []Note // rows that changed nothing, or whose count was not used, and why
	// Conflicts has both values of each conflict, however it was decided.
	Conflicts    []Note
	ConflictKeys []string // for Options.ShownConflicts

	// Lacking is the main fields that have no column, if an unused column might hold one.
	Lacking []string

	remarks      []string
	noQuantities bool
	resumable    bool // it stopped for a cause that may pass
}

// add adds the summary of one transaction.
func (s *Summary) add(part Summary) {
	s.Done += part.Done
	s.Created += part.Created
	s.Updated += part.Updated
	s.Unchanged += part.Unchanged
	s.Hidden += part.Hidden
	s.Untracked += part.Untracked
	s.LeftMain += part.LeftMain
	s.Short = append(s.Short, part.Short...)
	s.ConflictKeys = append(s.ConflictKeys, part.ConflictKeys...)
	s.StockKept += part.StockKept
	s.Opening += part.Opening
	s.Added += part.Added
	s.Removed += part.Removed
	s.Changes = append(s.Changes, part.Changes...)
	s.Notes = append(s.Notes, part.Notes...)
	s.Conflicts = append(s.Conflicts, part.Conflicts...)
	s.Refused = append(s.Refused, part.Refused...)
}

// Lines puts the summary in sentences, apart from its lists of rows.
func (s Summary) Lines() []string {
	was := "was"
	if s.Preview {
		was = "would be"
	}
	var lines []string
	sayIf := func(applies bool, format string, args ...any) {
		if applies {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	sayIf(true, "Read %s, in %s: %s new, %s changed, %s unchanged, %s refused.",
		english.Count(s.Total, "product"), s.Format, english.Number(s.Created), english.Number(s.Updated), english.Number(s.Unchanged), english.Number(len(s.Refused)))
	sayIf(s.Resumed > 0, "An interrupted import of this file had done the first %s; this one goes on from there.", english.Count(s.Resumed, "product"))
	sayIf(s.Created > 0 && !s.noQuantities, "New products start with %s in all.", english.Count(s.Opening, "unit"))
	sayIf(s.Created > 0 && s.noQuantities, "The file has no column of quantities, so new products start at 0.")
	sayIf(s.Hidden > 0, "New and hidden from the storefront: %s.", english.Count(s.Hidden, "product"))
	sayIf(s.Untracked > 0, "New and not tracked, so never sold out: %s.", english.Count(s.Untracked, "product"))
	sayIf(len(s.NewLocations) > 0, "A location %s made for each of %s.", was, quoted(s.NewLocations))
	sayIf(s.LeftMain > 0, "The file says where these products lie, so what main had of them (%s) %s taken off, and is not counted twice.", english.Count(s.LeftMain, "unit"), was)
	sayIf(len(s.Short) > 0, "Short, as orders hold more than was counted: %s.", english.Count(len(s.Short), "product"))
	sayIf(s.Added+s.Removed > 0, "Existing products gain %s and lose %s.", english.Count(s.Added, "unit"), english.Number(s.Removed))
	sayIf(s.StockKept > 0, "Stock %s left unchanged for %s, as the import was told neither to add nor to count.", was, english.Count(s.StockKept, "existing product"))
	sayIf(len(s.Ignored) > 0, "Columns that were not used: %s.", quoted(s.Ignored))
	sayIf(len(s.Lacking) > 0, "No column was found for %s. If one of the unused columns holds that, say which.", quoted(s.Lacking))
	lines = append(lines, s.remarks...)
	sayIf(s.Preview, "This is a preview: nothing was written.")
	sayIf(s.Done < s.Total, "It stopped after %s of %s.", english.Number(s.Done), english.Count(s.Total, "product"))
	sayIf(s.resumable, "To finish, import the same file in the same way: nothing will be done twice.")
	return lines
}

func quoted[S ~string](names []S) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = fmt.Sprintf("%.40q", name)
	}
	return strings.Join(parts, ", ")
}
