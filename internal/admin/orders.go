package admin

import (
	"net/url"
	"strings"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/store"
)

const (
	ordersPath = "/admin/orders"
	// refundDue stands beside the statuses in the list's tabs.
	refundDue = "refund-due"
)

// An orderRow is an order with the names of its first lines.
type orderRow struct {
	order.Order
	Items []item
	More  int // lines that are not among the items
}

type item struct {
	order.Line
	Label string
}

func (i item) Total() int64 { return i.Price * i.Quantity }

func (a *Admin) orderRows(v *visit, orders []order.Order, mostLines int) ([]orderRow, error) {
	var skus []string
	for _, o := range orders {
		for _, line := range o.Lines[:min(len(o.Lines), mostLines)] {
			skus = append(skus, line.SKU)
		}
	}
	labels, err := a.Catalog.Labels(v.ctx(), skus)
	rows := make([]orderRow, len(orders))
	for i, o := range orders {
		rows[i] = orderRow{Order: o, More: max(0, len(o.Lines)-mostLines)}
		for _, line := range o.Lines[:len(o.Lines)-rows[i].More] {
			rows[i].Items = append(rows[i].Items, item{line, labels[line.SKU]})
		}
	}
	return rows, err
}

type ordersPage struct {
	Tabs  []tab
	Rows  []orderRow
	Pager pager
}

func (a *Admin) showOrders(v *visit) error {
	search := strings.TrimSpace(v.Query("q"))
	if path, err := a.exactMatch(v, search); err != nil {
		return err
	} else if path != "" {
		page.Redirect(v.c, path)
		return nil
	}
	found, err := a.findOrders(v, search)
	if err != nil {
		return err
	}
	p := ordersPage{Tabs: []tab{v.tab("All", "status", "")}, Pager: v.pager(len(found.Items), found.Next)}
	for _, status := range order.Statuses {
		p.Tabs = append(p.Tabs, v.tab(statusName(status), "status", string(status)))
	}
	p.Tabs = append(p.Tabs, tab{"Need a refund", ordersPath + "?status=" + refundDue, v.Query("status") == refundDue})
	if p.Rows, err = a.orderRows(v, found.Items, 1); err != nil {
		return err
	}
	v.render("orders", p)
	return nil
}

// exactMatch gives the page of the order or the customer that a new search names in full. An index finds those.
func (a *Admin) exactMatch(v *visit, search string) (string, error) {
	if search == "" || v.Query("cursor") != "" || v.Query("text") != "" {
		return "", nil
	}
	if id := strings.ToUpper(search); order.IsID(id) {
		if _, err := a.Orders.Get(v.ctx(), id); err == nil {
			return ordersPath + "/" + id, nil
		}
	}
	theirs, err := a.Orders.List(v.ctx(), order.Filter{Customer: search}, "", 1)
	if len(theirs.Items) == 0 {
		return "", err
	}
	return ordersPath + "?customer=" + url.QueryEscape(search), nil
}

func (a *Admin) findOrders(v *visit, search string) (store.Page[order.Order], error) {
	status, cursor := order.Status(v.Query("status")), v.Query("cursor")
	switch {
	case status == refundDue:
		return a.Orders.List(v.ctx(), order.Filter{RefundDue: true}, cursor, pageSize)
	case search != "":
		return a.Orders.Search(v.ctx(), search, status, cursor, pageSize)
	default:
		return a.Orders.List(v.ctx(), order.Filter{Customer: v.Query("customer"), Status: status}, cursor, pageSize)
	}
}

type orderPage struct {
	*orderRow
	History []order.Event
}

// TakesPayment reports whether a payment would be news, even if only as money to return.
func (p orderPage) TakesPayment() bool {
	return p.Allows(order.Pay) || p.Status == order.Cancelled && !p.NeedsRefund
}

func (a *Admin) showOrder(v *visit) error {
	o, err := a.Orders.Get(v.ctx(), v.c.Param("id"))
	if err != nil {
		return err
	}
	rows, err := a.orderRows(v, []order.Order{o}, order.MaxLines)
	if err != nil {
		return err
	}
	history, err := a.Orders.History(v.ctx(), o)
	if err != nil {
		return err
	}
	v.render("order", orderPage{&rows[0], history})
	return nil
}
