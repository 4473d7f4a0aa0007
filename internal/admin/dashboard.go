package admin

import (
	"slices"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/payment"
	"github.com/shop/shop/internal/sms"
)

const (
	panelRows = 6
	// recentOrders are those whose products count as selling now.
	recentOrders = 100
)

type dashboard struct {
	Chart       chart
	Workload    order.Workload
	Latest      []orderRow
	RefundDue   []order.Order
	Selling     []catalog.Product
	Short       []catalog.Product
	Low         []catalog.Product
	LowComplete bool
	Backlogs    []backlog
	Failed      []outbox.Entry
	Usage       sms.Usage
	HasProducts bool
	NeedSMS     []catalog.Product // some that nobody can buy, for want of an SMS provider
	Gaps        []gap
	NotReady    error

	Withdrawn []order.Order

	WaysToPay       payment.Methods
	PaymentProblems []payment.Problem
}

// Count writes one of the workload's counts, which stop at a bound.
func (dashboard) Count(n int64) string {
	if n >= order.MaxCounted {
		return english.Number(n) + "+"
	}
	return english.Number(n)
}

func (a *Admin) showDashboard(r *request) error {
	d := dashboard{NotReady: a.CheckReady(), Gaps: a.gaps(r.Shop), WaysToPay: a.Payments.Methods()}
	for _, read := range []func(*request, *dashboard) error{a.readRate, a.readSales, a.readProblems} {
		if err := read(r, &d); err != nil {
			return err
		}
	}
	r.render("dashboard", d)
	return nil
}

func (a *Admin) readRate(r *request, d *dashboard) error {
	now, err := a.rate.Now(r.ctx())
	if err != nil {
		return err
	}
	series, err := a.rate.Read(r.ctx(), now)
	if err != nil {
		return err
	}
	d.Chart = newChart(series)
	d.Workload, err = a.Orders.Workload(r.ctx())
	return err
}

func (a *Admin) readSales(r *request, d *dashboard) error {
	recent, err := a.Orders.List(r.ctx(), order.Filter{}, "", recentOrders)
	if err != nil {
		return err
	}
	if d.Latest, err = a.orderRows(r, recent.Items[:min(len(recent.Items), panelRows)], 1); err != nil {
		return err
	}
	selling := order.BestSellers(recent.Items, panelRows)
	if d.Selling, err = a.Catalog.InOrder(r.ctx(), selling); err != nil {
		return err
	}
	if d.Low, d.LowComplete, err = a.low.Lowest(r.ctx(), selling); err != nil {
		return err
	}
	if !r.CanText {
		if d.NeedSMS, err = a.Catalog.Limited(r.ctx(), panelRows); err != nil {
			return err
		}
	}
	first, err := a.Catalog.List(r.ctx(), "", 1)
	d.HasProducts = len(first.Items) > 0
	return err
}

func (a *Admin) readProblems(r *request, d *dashboard) error {
	due, err := a.Orders.List(r.ctx(), order.Filter{RefundDue: true}, "", panelRows)
	if err != nil {
		return err
	}
	failed, err := a.Outbox.Failed(r.ctx(), "", panelRows)
	if err != nil {
		return err
	}
	short, err := a.Catalog.Select(r.ctx(), catalog.Selection{Short: true}, "", panelRows)
	if err != nil {
		return err
	}
	if d.Withdrawn, err = a.Orders.OpenWithdrawals(r.ctx(), mostWithdrawals); err != nil {
		return err
	}
	if d.PaymentProblems, err = a.Payments.Problems(r.ctx(), panelRows); err != nil {
		return err
	}
	d.Short = short.Items
	d.RefundDue, d.Failed = due.Items, failed.Items
	if d.Backlogs, err = a.backlogs(r); err != nil {
		return err
	}
	d.Usage, err = a.SMS.Usage(r.ctx())
	return err
}

// A chart is the orders of each second, as bars in a box 600 wide and 100 high.
type chart struct {
	Bars             []bar
	Now, Peak, Total int64
	Seconds          int
}

type bar struct{ X, Y, Height int64 }

func newChart(newestFirst []int64) chart {
	const step, height = 600 / order.RateSeconds, 100
	c := chart{Now: newestFirst[0], Peak: slices.Max(newestFirst), Seconds: len(newestFirst)}
	for age, orders := range newestFirst {
		c.Total += orders
		tall := 1 + orders*(height-1)/max(c.Peak, 4) // a lone order does not fill the box
		c.Bars = append(c.Bars, bar{X: int64(order.RateSeconds-1-age) * step, Y: height - tall, Height: tall})
	}
	return c
}
