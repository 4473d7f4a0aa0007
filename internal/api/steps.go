package api

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
)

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

func (s *Server) EditOrder(c *gin.Context, id OrderID, params EditOrderParams) {
	var body OrderEdit
	if !decodeWith(c, &body, noNulls) {
		return
	}
	var lines []NewLine
	if assign(&lines, body.Lines); setsPrices(lines, body.Charges != nil) && s.admin(c) == nil {
		return
	}
	change, err := body.change(id)
	if err != nil {
		Refuse(c, err)
		return
	}
	s.step(c, params.Strategy, change)
}

func (body *OrderEdit) change(id string) (order.Change, error) {
	edits := &order.Edits{Email: body.Email, Phone: body.Phone, Reference: body.Reference, Metadata: body.Metadata}
	if to := body.ShipTo; to != nil {
		edits.ShipName, edits.ShipAddress, edits.Address = &to.Name, &to.Address, new(to.parts())
	}
	if body.Lines != nil {
		edits.Lines = append([]order.Line{}, linesOf(*body.Lines)...) // not nil, so that an empty list is refused
	}
	var badHold, badCharge error
	if edits.Hold, badHold = holdOf(body.HoldSeconds); body.Charges != nil {
		edits.Charges = new([]pricing.Charge)
		*edits.Charges, badCharge = chargesOf(*body.Charges)
	}
	change := order.Change{ID: id, Step: order.Edit, Edit: edits}
	assign(&change.Version, body.Version)
	return change, cmp.Or(badHold, badCharge, positive("version", body.Version))
}

func (s *Server) AddShipment(c *gin.Context, id OrderID, params AddShipmentParams) {
	var body NewShipment
	switch {
	case !decodeWith(c, &body, noNulls):
	case body.Lines != nil && len(body.Lines) == 0: // a caller whose list came out empty must not ship everything
		Refuse(c, fault.Invalid("lines", "must not be empty; leave it out to ship all that waits"))
	default:
		s.step(c, params.Strategy, order.Change{
			ID: id, Step: order.AddShipment, Key: bareKey(params.IdempotencyKey),
			Units: unitsOf(body.Lines), Location: body.Location, Carrier: body.Carrier, Tracking: body.Tracking,
		})
	}
}

func (s *Server) AddRefund(c *gin.Context, id OrderID, params AddRefundParams) {
	var body NewRefund
	if !decodeWith(c, &body, noNulls) {
		return
	}
	change := order.Change{
		ID: id, Step: order.AddRefund, Key: bareKey(params.IdempotencyKey), Units: unitsOf(body.Cancel), Amount: body.Amount, Reason: body.Reason,
	}
	for i, r := range body.Return {
		if r.Restock == nil {
			Refuse(c, fault.Invalid(fmt.Sprintf("return[%d].restock", i), "is required"))
			return
		}
		change.Returns = append(change.Returns, order.Return{Units: order.Units{SKU: r.SKU, Quantity: r.Quantity}, Restock: *r.Restock, Location: r.Location})
	}
	s.step(c, params.Strategy, change)
}

func unitsOf(units []Units) []order.Units {
	return list.Map(units, func(u Units) order.Units { return order.Units(u) })
}

func (s *Server) step(c *gin.Context, strategy string, change order.Change) {
	changer, err := s.Orders.Changer(strategy)
	if err != nil {
		Refuse(c, err)
		return
	}
	markStrategy(c, changer.Strategy())
	token := s.caller(c)
	if token == nil {
		return
	}
	if change.Actor = actor(token); change.Edit != nil {
		change.Edit.ShopPricesOnly = token.Scope != auth.Admin
	}
	applied, err := changer.Apply(c.Request.Context(), change)
	status := http.StatusOK
	if change.Key != "" {
		status = http.StatusCreated
		markReplayed(c, err == nil && applied.Recorded == "")
	}
	reply(c, status, renderOrder(applied.Order), err)
}
