package admin

import (
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/merge"
)

// The hidden inputs by which a form changes only what its author changed.
const (
	shownInput = "shown" // what the form showed
	seenInput  = "seen"  // what was stored when its author was asked about a conflict
	keepPrefix = "keep_" // before a field's name: the answer, "mine" or "theirs"
)

// An editor saves the forms that change a T. Such a form has the shownInput, from snapshot.
// Its handler reads that with shown, decodes the inputs, and calls apply while the stored T is locked.
type editor[T any] struct {
	fields   merge.Fields[T]
	describe func(*request, T) url.Values // each field's value in words, by its name
}

func snapshot[T any](value T) string {
	encoded, _ := json.Marshal(value) // what the shop has stored is valid
	return string(encoded)
}

func (editor[T]) read(r *request, input string) (value T, err error) {
	if json.Unmarshal([]byte(r.posted().Get(input)), &value) != nil {
		err = fault.New(fault.Stale, "this form is from before an upgrade of the shop, so nothing was changed; open its page again")
	}
	return value, err
}

// shown gives what the posted form showed when it was opened.
func (e editor[T]) shown(r *request) (T, error) { return e.read(r, shownInput) }

// apply writes to stored the fields in which sent differs from shown, and gives those that it changed.
// If someone else has changed one of them too, it writes nothing and returns a *conflictQuestion.
func (e editor[T]) apply(r *request, shown, sent T, stored *T) (merge.Fields[T], error) {
	for _, f := range e.fields {
		switch r.posted().Get(keepPrefix + f.Name) {
		case "theirs":
			f.Copy(&sent, shown)
		case "mine":
			seen, err := e.read(r, seenInput)
			if err != nil {
				return nil, err
			}
			f.Copy(&shown, seen)
		}
	}
	result := e.fields.Merge(e.fields.Baseline(shown), sent, *stored)
	if len(result.Conflicts) == 0 {
		*stored = result.Merged
		return result.Changed, nil
	}
	question := &conflictQuestion{seen: snapshot(*stored)}
	mine, theirs := e.describe(r, sent), e.describe(r, *stored)
	for _, f := range result.Conflicts {
		question.conflicts = append(question.conflicts, conflict{keepPrefix + f.Name, f.Label, mine.Get(f.Name), theirs.Get(f.Name)})
	}
	return nil, question
}

// A conflict is a field that two people have changed.
type conflict struct{ Input, Label, Mine, Theirs string }

type conflictQuestion struct {
	seen      string
	conflicts []conflict
}

func (*conflictQuestion) Error() string { return "someone else changed the same fields" }
