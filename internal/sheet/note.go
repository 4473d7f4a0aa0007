package sheet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Note says something about one row of a file.
type Note struct {
	Row  int    // as a spreadsheet numbers it; 0 stands for the whole file
	SKU  string // may be empty
	Text string
}

func (n Note) String() string {
	switch {
	case n.Row == 0:
		return n.Text
	case n.SKU == "":
		return fmt.Sprintf("row %d: %s", n.Row, n.Text)
	}
	return fmt.Sprintf("row %d, SKU %.130q: %s", n.Row, n.SKU, n.Text)
}

// Problems is the error for a file that cannot be imported as it is. It lists every row at fault, in order.
type Problems []Note

func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, note := range p {
		lines[i] = note.String()
	}
	return strings.Join(lines, "\n")
}

func fileProblem(format string, args ...any) error {
	return Problems{{Text: fmt.Sprintf(format, args...)}}
}

type notes []Note

func (n *notes) add(row int, sku, format string, args ...any) {
	*n = append(*n, Note{Row: row, SKU: sku, Text: fmt.Sprintf(format, args...)})
}

func (n notes) sorted() []Note {
	slices.SortStableFunc(n, func(a, b Note) int { return cmp.Compare(a.Row, b.Row) })
	return n
}
