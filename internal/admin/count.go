package admin

import (
	"errors"
	"fmt"
	"time"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
)

// countAtOnce is how long after a page was opened its count is still taken to have been made right then.
const countAtOnce = 10 * time.Minute

// A countQuestion asks whether the shelf was counted before some units moved, or after.
type countQuestion struct {
	Opened         time.Time
	Counted, Moved int64
}

func (q *countQuestion) Error() string {
	return fmt.Sprintf("nothing is saved yet: %s since this page was opened, so say when you counted", movedWords(q.Moved))
}

func (q *countQuestion) Unwrap() error { return fault.New(fault.Stale, "%s", q.Error()) }

// IfBefore is what the shelf has now if it was counted before the units moved.
func (q *countQuestion) IfBefore() int64 { return max(q.Counted+q.Moved, 0) }

func movedWords(units int64) string {
	if units < 0 {
		return english.Count(-units, "unit") + " left the shelf"
	}
	return english.Count(units, "unit") + " reached the shelf"
}

// countStock counts as of when the page was opened, so that what has moved meanwhile is applied on top.
// It says so, and asks first if the page is old enough for the count to have come after the move.
func (a *Admin) countStock(r *request) error {
	d, sku := decoder{Values: r.posted()}, r.Query("sku")
	count := stock.CountRequest{
		Location: d.Get("location"), AsOf: time.UnixMicro(d.whole("as_of")), Counts: []stock.ProductCount{{SKU: sku, OnHand: d.whole("on_hand")}},
		Reason: d.line("reason"), Actor: r.Merchant.Name,
	}
	var results []stock.Counted
	if d.err == nil && !r.confirmed() {
		d.err = a.questionCount(r, count)
	}
	if d.err == nil {
		results, d.err = a.Inventory.Count(r.ctx(), count)
	}
	if d.err == nil && results[0].Result == stock.CountStale {
		d.err = fault.New(fault.Stale, "someone has counted this shelf since you opened the page, so nothing was saved; look at their count among the movements, and save again if yours is right as of now")
	}
	switch {
	case d.err == nil && results[0].Result == stock.CountUnknownSKU:
		return stock.NotFound(sku)
	case d.err == nil:
		r.redirect(productPath(sku), "%s", countNews(count.Counts[0].OnHand, results[0]))
		return nil
	}
	card := stockCard{Count: r.refused(d.err)}
	card.Question, _ = errors.AsType[*countQuestion](d.err)
	if card.Count.Del(confirmedInput); card.Question == nil && (fault.CodeOf(d.err) == fault.Stale || r.Problem.Field == "as_of") {
		card.Count.Del("as_of")
	}
	return a.renderProduct(r, productPage{stockCard: card})
}

// questionCount returns a *countQuestion if the result depends on when an old page's count was made.
func (a *Admin) questionCount(r *request, count stock.CountRequest) error {
	now, err := a.rate.Now(r.ctx())
	if age := now.Sub(count.AsOf); err != nil || age <= countAtOnce {
		return err
	} else if age > stock.MaxCountAge {
		return fault.New(fault.Stale, "this page was over a week old, so nothing was saved; save again if the count is right as of now")
	}
	if count, err = a.Inventory.PrepareCount(r.ctx(), count); err != nil {
		return err
	}
	preview, err := a.Inventory.PreviewCount(r.ctx(), count)
	if err != nil || preview[0].Moved == 0 || preview[0].Result == stock.CountStale {
		return err
	}
	return &countQuestion{count.AsOf, count.Counts[0].OnHand, preview[0].Moved}
}

func countNews(typed int64, c stock.Counted) string {
	news := "Counted " + english.Number(typed) + "."
	if c.Moved != 0 {
		news += fmt.Sprintf(" After the page was opened, %s, which is applied on top; if your count included that, count again.", movedWords(c.Moved))
	}
	news += " That makes " + english.Number(c.OnHand()) + " on hand"
	switch {
	case c.Untracked:
		return news + "."
	case c.Deficit > 0:
		return news + ", which is " + english.Number(c.Deficit) + " short of what is sold."
	case c.Incoming > 0:
		return news + ". With what is incoming, " + english.Number(c.Stock) + " can be sold."
	}
	return news + ", of which " + english.Number(c.Stock) + " can be sold."
}
