package api

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/store"
)

func (s *Server) PlaceOrder(c *gin.Context, params PlaceOrderParams) {
	placer, err := s.Orders.Placer(params.Strategy)
	if err != nil {
		Refuse(c, err)
		return
	}
	markStrategy(c, placer.Strategy())
	var body NewOrder
	if !decode(c, &body) || setsPrices(body.Lines, body.Charges != nil) && s.admin(c) == nil {
		return
	}
	request, err := body.request(bareKey(params.IdempotencyKey))
	if err != nil {
		Refuse(c, err)
		return
	}
	placed, err := placer.Place(c.Request.Context(), request)
	markReplayed(c, placed.Replayed)
	reply(c, http.StatusCreated, renderOrder(placed.Order), err)
}

// setsPrices reports whether a request needs an admin token: one that may only place orders must not choose what they cost.
func setsPrices(lines []NewLine, hasCharges bool) bool {
	return hasCharges || slices.ContainsFunc(lines, func(l NewLine) bool { return l.Price != nil })
}

func (body *NewOrder) request(key string) (order.Request, error) {
	hold, badHold := holdOf(body.HoldSeconds)
	charges, badCharge := chargesOf(body.Charges)
	return order.Request{
		Key: key, Customer: body.Customer, Lines: linesOf(body.Lines), Reference: body.Reference, Metadata: body.Metadata, Hold: hold,
		Contact: order.Contact{Phone: body.Phone, Email: body.Email, ShipName: body.ShipTo.Name, ShipAddress: body.ShipTo.Address, Address: body.ShipTo.parts()},
		Charges: charges, WithRates: body.WithShippingAndTax, ExpectedTotal: body.ExpectedTotal,
	}, cmp.Or(badHold, badCharge)
}

func holdOf(seconds *int64) (time.Duration, error) {
	if seconds == nil {
		return 0, nil
	}
	return time.Duration(*seconds) * time.Second, fault.CheckRange("hold_seconds", *seconds, 1, int64(order.MaxHold/time.Second))
}

func linesOf(lines []NewLine) []order.Line {
	return list.Map(lines, func(l NewLine) order.Line {
		line := order.Line{SKU: l.SKU, Quantity: l.Quantity, OwnPrice: l.Price != nil}
		assign(&line.Price, l.Price)
		return line
	})
}

func chargesOf(given []NewCharge) (charges []pricing.Charge, _ error) {
	for i, c := range given {
		if err := required("amount", c.Amount); err != nil {
			return nil, fault.Within(fmt.Sprintf("charges[%d]", i), err)
		}
		charges = append(charges, pricing.Charge{Kind: pricing.ChargeKind(c.Kind), Name: c.Name, Amount: *c.Amount})
	}
	return charges, nil
}

func (to ShipTo) parts() order.Address {
	return order.Address{Line1: to.Line1, Line2: to.Line2, City: to.City, Region: to.Region, Postcode: to.Postcode, Country: to.Country}
}

func (s *Server) GetOrder(c *gin.Context, id OrderID) {
	o, err := s.Orders.Get(c.Request.Context(), id)
	reply(c, http.StatusOK, renderOrder(o), err)
}

func (s *Server) ListOrders(c *gin.Context, params ListOrdersParams) {
	ctx, cancel := bounded(c)
	defer cancel()
	filter := order.Filter{Customer: params.Customer, Status: order.Status(params.Status), Reference: params.Reference, RefundDue: params.RefundDue}
	page, err := s.Orders.List(ctx, filter, params.Cursor, pageSize(params.Limit))
	replyPage(c, page, err, renderOrder)
}

func (s *Server) ListOrderEvents(c *gin.Context, id OrderID) {
	o, err := s.Orders.Get(c.Request.Context(), id)
	replyPage(c, store.Page[order.Event]{Items: o.History()}, err, func(e order.Event) Event {
		event := Event{Kind: EventKind(e.Kind), Reference: e.Reference, Edited: e.Edited, Restocked: e.Restocked(), Actor: e.Actor, CreatedAt: e.At}
		if e.Kind == order.EventWrongPayment || e.Kind == order.EventRefundFailed {
			event.Amount = &e.Amount
		}
		return event
	})
}

func (s *Server) CreateQuote(c *gin.Context) {
	var body NewQuote
	if !decode(c, &body) {
		return
	}
	ctx, cancel := bounded(c)
	defer cancel()
	quoted, err := s.Orders.Quote(ctx, linesOf(body.Lines), order.Contact{Address: body.ShipTo.parts()}, s.Catalog.Terms)
	o := renderOrder(quoted)
	reply(c, http.StatusOK, Quote{Currency: o.Currency, Lines: o.Lines, Charges: o.Charges, Tax: o.Tax, Total: o.Total}, err)
}
