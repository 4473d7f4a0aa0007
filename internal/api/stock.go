package api

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

func (s *Server) AdjustProduct(c *gin.Context, sku SKU, params AdjustProductParams) {
	var body NewAdjustment
	token := s.admin(c)
	if token == nil || !decode(c, &body) {
		return
	}
	ctx, cancel := bounded(c)
	defer cancel()
	made, err := s.Inventory.Adjust(ctx, stock.AdjustRequest{
		SKU: sku, Key: bareKey(params.IdempotencyKey), Location: body.Location, Delta: body.Delta, Incoming: body.Incoming, Reason: body.Reason, Actor: actor(token),
	})
	markReplayed(c, err == nil && made.Replayed)
	reply(c, http.StatusCreated, Adjustment{
		SKU: sku, Location: cmp.Or(body.Location, stock.MainLocation), Delta: body.Delta, Incoming: body.Incoming,
		Reason: body.Reason, StockAfter: made.StockAfter, CreatedAt: made.At,
	}, err)
}

func (s *Server) ListMovements(c *gin.Context, sku SKU, params ListMovementsParams) {
	if s.admin(c) == nil {
		return
	}
	ctx, cancel := bounded(c)
	defer cancel()
	page, err := s.Inventory.Movements(ctx, sku, params.Cursor, pageSize(params.Limit))
	replyPage(c, page, err, func(r stock.Record) Movement {
		return Movement{
			ID: r.ID(), Kind: MovementKind(r.Kind), Delta: r.Delta, CommittedDelta: r.Committed, StockAfter: r.StockAfter,
			OnHandDelta: r.OnHand(), IncomingDelta: r.Incoming, Location: r.Location, Transferred: r.Transferred, To: r.To,
			OrderID: r.Ref, Reason: r.Reason, Actor: r.Actor, CreatedAt: r.At,
		}
	})
}

func (s *Server) CountStock(c *gin.Context) {
	var body NewCount
	token := s.admin(c)
	if token == nil || !decodeWith(c, &body, noNulls) {
		return
	}
	request, err := body.request(actor(token))
	var counted []stock.Counted
	if err == nil {
		counted, err = s.Inventory.Count(c.Request.Context(), request)
	}
	items := make([]CountResult, len(counted))
	for i, one := range counted {
		items[i] = CountResult{SKU: one.SKU, Result: CountResultResult(one.Result), OnHand: one.OnHand(), Stock: one.Stock, Short: one.Short(one.Untracked)}
	}
	reply(c, http.StatusOK, CountResults{Items: items}, err)
}

// request refuses whatever could pass for a default by mistake: a count overwrites.
func (body *NewCount) request(actor string) (stock.CountRequest, error) {
	r := stock.CountRequest{Counts: make([]stock.ProductCount, len(body.Counts)), Reason: body.Reason, Actor: actor}
	assign(&r.Location, body.Location)
	assign(&r.AsOf, nullAsZero(body.AsOf))
	switch {
	case len(body.Counts) == 0:
		return r, fault.Invalid("counts", "is required")
	case body.Location != nil && r.Location == "":
		return r, fault.Invalid("location", "must be a location's code; leave it out for main")
	case body.AsOf.IsSpecified() && r.AsOf.IsZero():
		return r, fault.Invalid("as_of", "must be a time; leave it out for now")
	}
	for i, count := range body.Counts {
		if err := required("on_hand", count.OnHand); err != nil {
			return r, fault.Within(fmt.Sprintf("counts[%d]", i), err)
		}
		r.Counts[i] = stock.ProductCount{SKU: count.SKU, OnHand: *count.OnHand}
	}
	return r, nil
}

func (s *Server) TransferStock(c *gin.Context, params TransferStockParams) {
	var body NewTransfer
	token := s.admin(c)
	if token == nil || !decode(c, &body) {
		return
	}
	ctx, cancel := bounded(c)
	defer cancel()
	made, err := s.Inventory.Transfer(ctx, stock.TransferRequest{
		SKU: body.SKU, Key: bareKey(params.IdempotencyKey), Quantity: body.Quantity, From: body.From, To: body.To, Actor: actor(token),
	})
	markReplayed(c, err == nil && made.Replayed)
	reply(c, http.StatusCreated, Transfer{SKU: body.SKU, Quantity: body.Quantity, From: body.From, To: body.To, CreatedAt: made.At}, err)
}

func (s *Server) ListLocations(c *gin.Context) {
	ctx, cancel := bounded(c)
	defer cancel()
	locations, err := s.Inventory.Locations(ctx)
	replyPage(c, store.Page[stock.Location]{Items: locations}, err, func(l stock.Location) Location { return Location(l) })
}

func (s *Server) CreateLocation(c *gin.Context) {
	var body Location
	if s.admin(c) == nil || !decode(c, &body) {
		return
	}
	ctx, cancel := bounded(c)
	defer cancel()
	reply(c, http.StatusCreated, body, s.Inventory.AddLocation(ctx, stock.Location(body)))
}
