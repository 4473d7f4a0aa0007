package api

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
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
	if !decode(c, &body) {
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

func (body *NewOrder) request(key string) (order.Request, error) {
	r := order.Request{
		Key: key, Customer: body.Customer, Lines: make([]order.Line, len(body.Lines)), Reference: body.Reference, ExpectedTotal: body.ExpectedTotal,
		Contact: order.Contact{Phone: body.Phone, Email: body.Email, ShipName: body.ShipTo.Name, ShipAddress: body.ShipTo.Address},
	}
	for i, line := range body.Lines {
		r.Lines[i] = order.Line{SKU: line.SKU, Quantity: line.Quantity}
	}
	if body.HoldSeconds == nil {
		return r, nil
	}
	r.Hold = time.Duration(*body.HoldSeconds) * time.Second
	return r, fault.CheckRange("hold_seconds", *body.HoldSeconds, 1, int64(order.MaxHold/time.Second))
}

func (s *Server) GetOrder(c *gin.Context, id OrderID) {
	o, err := s.Orders.Get(c.Request.Context(), id)
	reply(c, http.StatusOK, renderOrder(o), err)
}

func (s *Server) ListOrders(c *gin.Context, params ListOrdersParams) {
	ctx, cancel := bounded(c)
	defer cancel()
	filter := order.Filter{Customer: params.Customer, Status: order.Status(params.Status), RefundDue: params.RefundDue}
	page, err := s.Orders.List(ctx, filter, params.Cursor, pageSize(params.Limit))
	replyPage(c, page, err, renderOrder)
}

func (s *Server) ListOrderEvents(c *gin.Context, id OrderID) {
	ctx, cancel := bounded(c)
	defer cancel()
	var history store.Page[order.Event]
	o, err := s.Orders.Get(c.Request.Context(), id)
	if err == nil {
		history.Items, err = s.Orders.History(ctx, o)
	}
	replyPage(c, history, err, func(e order.Event) Event {
		event := Event{Kind: EventKind(e.Kind), Reference: e.Reference, Restocked: e.Restocked, Actor: e.Actor, CreatedAt: e.At}
		if e.Kind == order.EventWrongPayment {
			event.Amount = &e.Amount
		}
		return event
	})
}

func (s *Server) PayOrder(c *gin.Context, id OrderID, params PayOrderParams) {
	var body Payment
	if decodeWith(c, &body, noNulls) {
		s.step(c, params.Strategy, order.Change{ID: id, Step: order.Pay, Reference: body.Reference, Amount: body.Amount})
	}
}

func (s *Server) RefundOrder(c *gin.Context, id OrderID, params RefundOrderParams) {
	var body Refund
	if decode(c, &body) {
		s.step(c, params.Strategy, order.Change{ID: id, Step: order.Refund, Restock: body.Restock})
	}
}

func (s *Server) CancelOrder(c *gin.Context, id OrderID, params CancelOrderParams) {
	s.plainStep(c, params.Strategy, id, order.Cancel)
}

func (s *Server) ShipOrder(c *gin.Context, id OrderID, params ShipOrderParams) {
	s.plainStep(c, params.Strategy, id, order.Ship)
}

func (s *Server) SettleOrder(c *gin.Context, id OrderID, params SettleOrderParams) {
	s.plainStep(c, params.Strategy, id, order.Settle)
}

// plainStep takes a step that has no fields, and so refuses any.
func (s *Server) plainStep(c *gin.Context, strategy, id string, step order.Step) {
	if decode(c, &struct{}{}) {
		s.step(c, strategy, order.Change{ID: id, Step: step})
	}
}

func (s *Server) step(c *gin.Context, strategy string, change order.Change) {
	changer, err := s.Orders.Changer(strategy)
	if err != nil {
		Refuse(c, err)
		return
	}
	markStrategy(c, changer.Strategy())
	if token := s.caller(c); token != nil {
		change.Actor = actor(token)
		applied, err := changer.Apply(c.Request.Context(), change)
		reply(c, http.StatusOK, renderOrder(applied.Order), err)
	}
}

func renderOrder(o order.Order) Order {
	lines := make([]Line, len(o.Lines))
	for i, line := range o.Lines {
		lines[i] = Line{SKU: line.SKU, Quantity: line.Quantity, Price: line.Price}
	}
	return Order{
		ID: o.ID, Status: Status(o.Status), Customer: o.Customer, Lines: lines, Total: o.Total,
		Phone: o.Phone, Email: o.Email, ShipTo: ShipTo{Name: o.ShipName, Address: o.ShipAddress}, Reference: o.Reference,
		CreatedAt: o.CreatedAt, ExpiresAt: orNull(o.ExpiresAt), NeedsRefund: o.NeedsRefund, DoublePayment: o.DoublePayment, WrongPayment: o.WrongPayment,
	}
}
