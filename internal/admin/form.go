package admin

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/pricing"
)

// A form is what a page's inputs hold: the stored values, or after a refusal what was typed.
type form struct {
	url.Values
	id      string // sets its inputs apart from those of the page's other forms
	problem page.Problem
}

// refused gives the posted form back, with err beside the input at fault.
func (r *request) refused(err error) form {
	r.explain(err)
	f := form{Values: r.posted(), problem: r.Problem}
	if rule, ok := cutFieldName(r.Problem); ok {
		r.Problem.Message = "Nothing was changed: " + labelOf(r.Problem.Field) + rule
	}
	return f
}

// labels has the words for those inputs whose names in the API would puzzle a merchant.
var labels = map[string]string{
	"sku": "the SKU", "stock": "the number of units", "on_hand": "the number of units", "units": "the number of units", "delta": "the number of units",
	"reason": "the note", "low_stock": "the stock to warn at", "sale_starts_at": "the start of the sale",
	"quantity": "the number of units", "incoming": "the number of incoming units", "expected_on": "the expected day",
	"from": "the location to take from", "to": "the location to move to",
	"picture_file": "the picture", "more_picture_files": "the further pictures", "more_pictures": "the further pictures", "hold": "the time to pay",
	"ship": "the number of units", "cancel": "the number of units", "return": "the number of units", "line1": "the street", "line2": "the second line",
	"same_prices": "a tick in the box", "free_above": "the amount for free shipping",
}

func labelOf(field string) string {
	field = field[strings.LastIndexByte(field, '.')+1:] // of a part, such as a line's quantity
	return cmp.Or(labels[field], "the "+strings.ReplaceAll(field, "_", " "))
}

// cutFieldName gives the rest of a message that starts with its field's name in the API, which no label uses.
func cutFieldName(p page.Problem) (rule string, ok bool) {
	n := len(p.Field)
	if n == 0 || len(p.Message) <= n || !strings.EqualFold(p.Message[:n+1], p.Field+" ") {
		return "", false
	}
	return p.Message[n:], true
}

// A field is one labelled input.
type field struct {
	ID, Name, Label, Value string
	Type, Hint, Error      string
	Required               bool
	Choices                []choice // makes it a list to choose from
}

type choice struct{ Value, Label string }

// Field describes an input, for a template to refine and draw.
func (f form) Field(name, label string) field {
	input := field{ID: f.id + name, Name: name, Label: label, Value: f.Get(name)}
	if f.problem.Field == name {
		input.Error = f.problem.Message
		if rule, ok := cutFieldName(f.problem); ok {
			input.Error = "This" + rule
		}
	}
	return input
}

func withHint(hint string, f field) field { f.Hint = hint; return f }
func withType(kind string, f field) field { f.Type = kind; return f }
func withRequired(f field) field          { f.Required = true; return f }

func withChoices(choices []choice, f field) field { f.Choices = choices; return f }

// A decoder reads typed values from a form, and keeps the first refusal.
type decoder struct {
	url.Values
	err error
}

func (d *decoder) fail(err error) { d.err = cmp.Or(d.err, err) }

func (d *decoder) line(name string) string { return strings.TrimSpace(d.Get(name)) }

// lineBreaks undoes the CRLF that browsers send for each kind of line break.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (d *decoder) text(name string) string { return lineBreaks.Replace(d.Get(name)) }

// edited gives an input's text, or was if the input still shows it. So a save
// never tidies what nobody touched, such as a space that keeps two groups apart.
func (d *decoder) edited(name, was string) string {
	if d.text(name) == lineBreaks.Replace(was) {
		return was
	}
	return strings.TrimSpace(d.text(name))
}

func (d *decoder) ticked(name string) bool { return d.Get(name) != "" }

func (d *decoder) number(name string, parse func(string) (int64, error)) int64 {
	if d.line(name) == "" {
		d.fail(fault.Invalid(name, "is required"))
		return 0
	}
	n, err := parse(d.line(name))
	if err != nil {
		d.fail(fault.Invalid(name, "cannot be read: %v", err))
	}
	return n
}

func (d *decoder) whole(name string) int64 { return d.number(name, money.ParseWhole) }

func (d *decoder) wholeOrZero(name string) int64 {
	if d.line(name) == "" {
		return 0
	}
	return d.whole(name)
}

// amount words the limit in the shop's currency, where the rules would give it in minor units.
func (d *decoder) amount(r *request, name string) int64 {
	amount := d.number(name, r.Shop.Currency.Parse)
	if amount > pricing.MaxTotal {
		d.fail(fault.Invalid(name, "must be from %s to %s", r.Money(0), r.Money(pricing.MaxTotal)))
	}
	return amount
}
