package admin

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/english"
)

const confirmedInput = "confirmed"

// A questionPage sends a form again, with the answer to a question about it.
type questionPage struct {
	Posted    url.Values
	Conflicts []conflict
	Openings  []string
	Cancel    string // where to go without saving
}

var openingWords = map[catalog.Opening]string{
	catalog.GoesOnSale:   "%s will be on sale at once.",
	catalog.StartsInPast: "The start of %s is in the past. Check the date and the year.",
	catalog.LosesLimit:   "%s will have no limit per customer.",
	catalog.LeavesGroup:  "%s will leave the group, and no longer share its start and its limit.",
}

// confirmed reports whether the merchant has agreed that the posted form opens a sale.
func (r *request) confirmed() bool { return r.posted().Get(confirmedInput) != "" }

// ask renders the question that err is, and reports whether it is one.
func (r *request) ask(err error, cancel string) bool {
	p := questionPage{Posted: r.posted(), Cancel: cancel}
	if question, ok := errors.AsType[*conflictQuestion](err); ok {
		p.Conflicts = question.conflicts
		p.Posted.Set(seenInput, question.seen)
		p.Posted.Del(confirmedInput) // the answer may open something else
		for _, c := range p.Conflicts {
			p.Posted.Del(c.Input)
		}
	} else if openings, ok := errors.AsType[catalog.Unconfirmed](err); ok {
		for _, opening := range slices.Sorted(maps.Keys(openings)) {
			p.Openings = append(p.Openings, fmt.Sprintf(openingWords[opening], nameProducts(openings[opening])))
		}
		p.Posted.Set(confirmedInput, "on")
	} else {
		return false
	}
	r.Problem.Status = http.StatusConflict
	r.render("question", p)
	return true
}

func nameProducts(set map[string]bool) string {
	return english.Count(len(set), "product") + " (" + listWords(slices.Sorted(maps.Keys(set)), strings.TrimSpace) + ")"
}
