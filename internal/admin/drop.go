package admin

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/merge"
)

// dropEditor treats the starts of all chosen products as one field, and their limits as another.
var dropEditor = editor[catalog.Schedule]{
	merge.Fields[catalog.Schedule]{
		merge.NewField("sale_starts_at", "Sale starts", func(s *catalog.Schedule) *[]time.Time { return &s.Starts }),
		merge.NewField("limit_per_customer", "Limit per customer", func(s *catalog.Schedule) *[]int64 { return &s.Limits }),
	},
	func(r *request, s catalog.Schedule) url.Values {
		return url.Values{"sale_starts_at": {listWords(s.Starts, r.startWords)}, "limit_per_customer": {listWords(s.Limits, limitWords)}}
	},
}

type dropPage struct {
	Form   form
	Shown  catalog.Schedule
	Words  url.Values // what is set
	Total  int
	Chosen []catalog.Product // the first ones
}

// EmptyStart says what an empty start means.
func (p dropPage) EmptyStart() string {
	if len(p.Shown.Starts) > 1 {
		return "Empty keeps the start of each."
	}
	return productPage{}.EmptyStart()
}

func (a *Admin) showDrop(r *request, skus []string) error {
	schedule, err := a.Catalog.ScheduleOf(r.ctx(), skus)
	if err != nil {
		return err
	}
	f := form{Values: r.posted()}
	f.Set(shownInput, snapshot(schedule))
	f.Set("show", "on")
	f.Set("sale_starts_at", formatWallClock(common(schedule.Starts), r.Merchant.Zone))
	if limit := common(schedule.Limits); limit > 0 {
		f.Set("limit_per_customer", strconv.FormatInt(limit, 10))
	}
	return a.renderDrop(r, skus, schedule, f)
}

func (a *Admin) renderDrop(r *request, skus []string, shown catalog.Schedule, f form) error {
	chosen, err := a.Catalog.InOrder(r.ctx(), skus[:min(len(skus), 2*pageSize)])
	if err == nil {
		r.render("drop", dropPage{f, shown, dropEditor.describe(r, shown), len(skus), chosen})
	}
	return err
}

func (a *Admin) scheduleDrop(r *request, skus []string) error {
	shown, err := dropEditor.shown(r)
	if err != nil {
		return err
	}
	schedule, err := a.Catalog.ScheduleOf(r.ctx(), skus)
	if err != nil {
		return err
	}
	if err := a.saveDrop(r, skus, shown, &schedule); err != nil {
		if r.ask(err, productsPath) {
			return nil
		}
		return a.renderDrop(r, skus, shown, r.refused(err))
	}
	var warning string
	if !r.CanText && slices.ContainsFunc(schedule.Limits, func(limit int64) bool { return limit > 0 }) {
		warning = " " + r.NoSignIn()
	}
	switch start, products := common(schedule.Starts), english.Count(len(skus), "product"); {
	case upcoming(start):
		r.redirect(productsPath+"?filter=scheduled", "The sale of %s starts on %s.%s", products, r.Moment(start), warning)
	case slices.ContainsFunc(schedule.Starts, upcoming):
		r.redirect(productsPath, "The sale of %s is saved, and each keeps its start.%s", products, warning)
	default:
		r.redirect(productsPath, "The sale of %s has started.%s", products, warning)
	}
	return nil
}

// saveDrop applies the posted form to the products, and to schedule, which is theirs.
func (a *Admin) saveDrop(r *request, skus []string, shown catalog.Schedule, schedule *catalog.Schedule) error {
	d := decoder{Values: r.posted()}
	sent := decodeSchedule(&d, shown)
	if d.err != nil {
		return d.err
	}
	read := *schedule
	changed, err := dropEditor.apply(r, shown, sent, schedule)
	if err != nil {
		return err
	}
	names := changed.Names()
	return a.reviseMany(r, skus, r.confirmed(), func(p *catalog.Details) error {
		p.Hidden = p.Hidden && !d.ticked("show")
		var start, limit error
		if slices.Contains(names, "sale_starts_at") {
			start = replace(&p.SaleStartsAt, read.Starts, common(schedule.Starts), time.Time.Equal)
		}
		if slices.Contains(names, "limit_per_customer") {
			limit = replace(&p.LimitPerCustomer, read.Limits, common(schedule.Limits), func(a, b int64) bool { return a == b })
		}
		return cmp.Or(start, limit)
	})
}

// replace sets a field of a locked product, unless it has changed since the values were read, which took no lock.
// It may have the new value already, from its group.
func replace[V any](field *V, read []V, value V, equal func(a, b V) bool) error {
	if !equal(*field, value) && !slices.ContainsFunc(read, func(v V) bool { return equal(v, *field) }) {
		return fault.New(fault.Stale, "someone else has just changed this sale; save again to see their values beside yours")
	}
	*field = value
	return nil
}

// decodeSchedule leaves as shown what the merchant left alone. Where the products differ, that is an empty input.
func decodeSchedule(d *decoder, shown catalog.Schedule) catalog.Schedule {
	sent, was := shown, common(shown.Starts)
	if start := d.moment("sale_starts_at", was); !start.Equal(was) || d.ticked("start_now") {
		sent.Starts = []time.Time{start}
		if !start.IsZero() && d.ticked("start_now") {
			d.fail(fault.Invalid("sale_starts_at", "must be empty to start the sales now"))
		} else if !start.IsZero() && !upcoming(start) {
			d.fail(fault.Invalid("sale_starts_at", "is in the past; check the date and the year"))
		}
	}
	if d.line("limit_per_customer") != "" || len(shown.Limits) == 1 {
		sent.Limits = []int64{d.wholeOrZero("limit_per_customer")}
	}
	return sent
}

// common gives the only one of distinct values, or zero if there are several.
func common[V any](distinct []V) (only V) {
	if len(distinct) == 1 {
		return distinct[0]
	}
	return only
}

func listWords[V any](values []V, inWords func(V) string) string {
	const most = 5
	var words []string
	for _, v := range values[:min(len(values), most)] {
		words = append(words, inWords(v))
	}
	if len(values) > most {
		words = append(words, "and "+english.Number(len(values)-most)+" more")
	}
	return strings.Join(words, "; ")
}

func (r *request) startWords(start time.Time) string {
	if start.IsZero() {
		return "No start"
	}
	return r.Moment(start)
}

func limitWords(limit int64) string {
	if limit == 0 {
		return "No limit"
	}
	return english.Number(limit) + " per customer"
}
