package admin

import (
	"net/url"
	"strings"

	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/store"
)

const (
	ordersPath = "/admin/orders"
	// These are tabs of the order list, though they are not statuses.
	toShip, refundDue = "to-ship", "refund-due"
)

// An orderRow is an order with the names of its first lines.
type orderRow struct {
	order.Order
	Items []item
	More  int // lines that are not among the items
}

// Destination is the address with its country's name, as a parcel needs it.
func (o orderRow) Destination() string { return o.AddressText(lang.Get(lang.English).Country) }

type item struct {
	order.Line
	Label string
}

func (i item) Total() int64 { return i.Price * i.Quantity }

func (a *Admin) orderRows(r *request, orders []order.Order, mostLines int) ([]orderRow, error) {
	var skus []string
	for _, o := range orders {
		for _, line := range o.Lines[:min(len(o.Lines), mostLines)] {
			skus = append(skus, line.SKU)
		}
	}
	labels, err := a.Catalog.Labels(r.ctx(), skus)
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

func (a *Admin) showOrders(r *request) error {
	search := strings.TrimSpace(r.Query("q"))
	if path, err := a.exactMatch(r, search); err != nil {
		return err
	} else if path != "" {
		page.Redirect(r.c, path)
		return nil
	}
	found, err := a.findOrders(r, search)
	if err != nil {
		return err
	}
	p := ordersPage{Tabs: []tab{r.tab("All", "status", "")}, Pager: r.pager(len(found.Items), found.Next)}
	for _, status := range order.Statuses {
		p.Tabs = append(p.Tabs, r.tab(statusName(status), "status", string(status)))
	}
	for _, todo := range []choice{{toShip, "To ship"}, {refundDue, "Need a refund"}} {
		p.Tabs = append(p.Tabs, tab{todo.Label, ordersPath + "?status=" + todo.Value, r.Query("status") == todo.Value})
	}
	if p.Rows, err = a.orderRows(r, found.Items, 1); err != nil {
		return err
	}
	r.render("orders", p)
	return nil
}

// exactMatch gives the page of the order or the customer that a new search names in full. An index finds those.
func (a *Admin) exactMatch(r *request, search string) (string, error) {
	if search == "" || r.Query("cursor") != "" || r.Query("text") != "" {
		return "", nil
	}
	if id := strings.ToUpper(order.Unspaced(search)); order.IsID(id) {
		if _, err := a.Orders.Get(r.ctx(), id); err == nil {
			return orderPath(id), nil
		}
	}
	if numbered, err := a.Orders.ByNumber(r.ctx(), search); err != nil {
		return "", err
	} else if len(numbered) == 1 {
		return orderPath(numbered[0].ID), nil
	}
	theirs, err := a.Orders.List(r.ctx(), order.Filter{Customer: search}, "", 1)
	if len(theirs.Items) == 0 {
		return "", err
	}
	return ordersPath + "?customer=" + url.QueryEscape(search), nil
}

func (a *Admin) findOrders(r *request, search string) (store.Page[order.Order], error) {
	status, cursor := order.Status(r.Query("status")), r.Query("cursor")
	switch {
	case status == toShip:
		return a.Orders.ListToShip(r.ctx(), cursor, pageSize)
	case status == refundDue:
		return a.Orders.List(r.ctx(), order.Filter{RefundDue: true}, cursor, pageSize)
	case search != "":
		if numbered, err := a.Orders.ByNumber(r.ctx(), search); err != nil || len(numbered) > 1 { // rarely, two share a number
			return store.Page[order.Order]{Items: numbered}, err
		}
		return a.Orders.Search(r.ctx(), search, status, cursor, pageSize)
	default:
		return a.Orders.List(r.ctx(), order.Filter{Customer: r.Query("customer"), Status: status}, cursor, pageSize)
	}
}
