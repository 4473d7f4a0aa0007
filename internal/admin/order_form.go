package admin

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/order"
)

// The hidden inputs of a form that changes an order, and the button that leads from its review back to it.
const (
	keyInput     = "key"     // makes sending it twice harmless
	versionInput = "version" // of the order that it showed
	reviseInput  = "revise"
)

// ready gives the form a key and the order's version, unless it has come back with its own.
func (f form) ready(version int64) form {
	if f.Values == nil {
		f.Values = url.Values{}
	}
	if !f.Has(keyInput) {
		f.Set(keyInput, rand.Text())
		f.Set(versionInput, strconv.FormatInt(version, 10))
	}
	return f
}

func (r *request) keyedChange(d *decoder, id string, step order.Step) order.Change {
	c := order.Change{ID: id, Step: step, Actor: r.Merchant.Name, Key: d.Get(keyInput)}
	if c.Version, _ = strconv.ParseInt(d.Get(versionInput), 10, 64); c.Version < 1 || c.Key == "" {
		d.fail(fault.New(fault.Stale, "the form was damaged, and nothing was done; check it, and send it again"))
	}
	return c
}

// refusedStep is refused for a form with a key. The key stays while the step may yet succeed or
// may have succeeded, so that sending it again acts once. A stale form loses it, and is made ready anew.
func (r *request) refusedStep(err error) form {
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Code == fault.IdempotencyMismatch {
		err = fault.New(fault.Stale, "this form was sent before with other values, and those stand; look at what it did before you send it again")
	} else if ok && refusal.Short != nil {
		err = fault.New(refusal.Code, "%s (%s)", refusal.Detail, listWords(refusal.Short, func(s fault.Shortage) string {
			return fmt.Sprintf("%s has %s", s.SKU, english.Number(s.Available))
		}))
	}
	f := r.refused(err)
	if f.Del(confirmedInput); fault.CodeOf(err) == fault.Stale {
		f.Del(keyInput)
	}
	return f
}

const doneAlready = "Nothing changed: that was done already."

// done leads to the order's page with the news, unless the step had been taken before.
func (r *request) done(applied order.Applied, news string) {
	if applied.Recorded == "" {
		news = doneAlready
	}
	r.redirect(orderPath(applied.ID), "%s", news)
}

// A reviewedStep is a posted form whose effects the merchant reads before they happen.
type reviewedStep struct {
	title string
	show  func(form) error         // renders the form
	plan  func() ([]string, error) // says what act would do, in sentences
	act   func() error             // does it, and redirects
}

type confirmPage struct {
	Title   string
	Effects []string
	Posted  url.Values
}

// review takes a form from its inputs to its review, and from there back or on. unread is the refusal of its decoder.
func (r *request) review(s reviewedStep, unread error) error {
	err := unread
	switch {
	case r.posted().Has(reviseInput):
		r.posted().Del(reviseInput)
		return s.show(form{Values: r.posted()})
	case err != nil:
	case r.confirmed():
		err = s.act()
	default:
		var effects []string
		if effects, err = s.plan(); err == nil {
			r.render("confirm", confirmPage{s.title, effects, r.posted()})
		}
	}
	if err != nil {
		return s.show(r.refusedStep(err))
	}
	return nil
}

// lineInput names an input that belongs to a line of a paid order. Those never change, so a place names one.
func lineInput(i int, name string) string { return rowInput("line", i, name) }

func rowInput(table string, i int, name string) string {
	return table + "-" + strconv.Itoa(i) + "." + name
}

// units reads the input called name of each line, and leaves out those that are empty or 0.
func (d *decoder) units(lines []order.Line, name string) (units []order.Units) {
	for i, line := range lines {
		if n := d.quantity(lineInput(i, name)); n > 0 {
			units = append(units, order.Units{SKU: line.SKU, Quantity: n})
		}
	}
	return units
}

func (d *decoder) quantity(name string) int64 {
	n := d.wholeOrZero(name)
	d.fail(fault.CheckRange(name, n, 0, order.MaxQuantity))
	return n
}

func joinWords[T any](items []T, words func(T) string) string {
	return strings.Join(list.Map(items, words), ", ")
}
