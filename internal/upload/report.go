package upload

import (
	"slices"

	"github.com/shop/shop/internal/sheet"
)

// maxNotes bounds each list of a report.
const maxNotes = 1000

// A Report is a summary, cut to what a page shows. Its JSON is the stored form.
type Report struct {
	Created, Updated, Unchanged, Refused int64
	Hidden                               int

	Lines   []string
	Lists   []NoteList
	Failure string
}

// A NoteList is the first notes of a list, and how many more it has.
type NoteList struct {
	Title string
	First []sheet.Note
	More  int
}

// ProblemList lists what is wrong with a file.
func ProblemList(problems sheet.Problems) NoteList { return firstNotes("What to correct", problems) }

func firstNotes(title string, all []sheet.Note) NoteList {
	return NoteList{title, slices.Clone(all[:min(len(all), maxNotes)]), max(0, len(all)-maxNotes)}
}

func newReport(s sheet.Summary) Report {
	if s.Total == 0 {
		return Report{}
	}
	return Report{
		Created: int64(s.Created), Updated: int64(s.Updated), Unchanged: int64(s.Unchanged), Refused: int64(len(s.Refused)), Hidden: s.Hidden,
		Lines: s.Lines(),
		Lists: []NoteList{firstNotes("Refused rows", s.Refused), firstNotes("Products that are short", s.Short), firstNotes("Rows to look at", s.Notes), firstNotes("Changes", s.Changes)},
	}
}
