package api

import (
	"cmp"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/oapi-codegen/nullable"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
)

func (s *Server) ListProducts(c *gin.Context, params ListProductsParams) {
	ctx, cancel := bounded(c)
	defer cancel()
	page, err := s.Catalog.List(ctx, params.Cursor, pageSize(params.Limit))
	replyPage(c, page, err, renderProduct)
}

func (s *Server) GetProduct(c *gin.Context, sku SKU) {
	product, err := s.Catalog.Get(c.Request.Context(), sku)
	reply(c, http.StatusOK, renderProduct(product), err)
}

func (s *Server) CreateProduct(c *gin.Context) {
	var body NewProduct
	token := s.admin(c)
	if token == nil || !decode(c, &body) {
		return
	}
	if err := cmp.Or(required("price", body.Price), required("stock", body.Stock), positive("limit_per_customer", body.LimitPerCustomer)); err != nil {
		Refuse(c, err)
		return
	}
	product := catalog.Product{SKU: body.SKU, Quantities: stock.Quantities{Stock: *body.Stock}, Details: catalog.Details{
		Name: body.Name, Variant: body.Variant, Group: body.Group, Position: body.Position, Price: *body.Price,
		Description: body.Description, Picture: body.Picture, Hidden: body.Hidden, LowStock: catalog.DefaultLowStock,
	}}
	assign(&product.LowStock, body.LowStock)
	assign(&product.LimitPerCustomer, body.LimitPerCustomer)
	assign(&product.SaleStartsAt, body.SaleStartsAt)

	ctx, cancel := bounded(c)
	defer cancel()
	product, err := s.Catalog.Create(ctx, product, actor(token))
	reply(c, http.StatusCreated, renderProduct(product), err)
}

func (s *Server) UpdateProduct(c *gin.Context, sku SKU) {
	var body ProductEdit
	if s.admin(c) == nil || !decodeWith(c, &body, noNulls) {
		return
	}
	limit := nullAsZero(body.LimitPerCustomer)
	err := positive("revision", body.Revision)
	if !body.LimitPerCustomer.IsNull() {
		err = cmp.Or(err, positive("limit_per_customer", limit))
	}
	if err != nil {
		Refuse(c, err)
		return
	}
	var revision int64
	assign(&revision, body.Revision)

	ctx, cancel := bounded(c)
	defer cancel()
	product, err := s.Catalog.Update(ctx, sku, revision, func(d *catalog.Details) {
		assign(&d.Name, body.Name)
		assign(&d.Variant, body.Variant)
		assign(&d.Group, body.Group)
		assign(&d.Position, body.Position)
		assign(&d.Price, body.Price)
		assign(&d.Description, body.Description)
		assign(&d.Picture, body.Picture)
		assign(&d.Hidden, body.Hidden)
		assign(&d.LowStock, body.LowStock)
		assign(&d.LimitPerCustomer, limit)
		assign(&d.SaleStartsAt, nullAsZero(body.SaleStartsAt))
	})
	reply(c, http.StatusOK, renderProduct(product), err)
}

func (s *Server) AdjustProduct(c *gin.Context, sku SKU, params AdjustProductParams) {
	var body NewAdjustment
	token := s.admin(c)
	if token == nil || !decode(c, &body) {
		return
	}
	ctx, cancel := bounded(c)
	defer cancel()
	made, err := s.Inventory.Adjust(ctx, stock.AdjustRequest{
		SKU: sku, Key: bareKey(params.IdempotencyKey), Delta: body.Delta, Reason: body.Reason, Actor: actor(token),
	})
	markReplayed(c, err == nil && made.Replayed)
	reply(c, http.StatusCreated, Adjustment{SKU: sku, Delta: body.Delta, Reason: body.Reason, StockAfter: made.StockAfter, CreatedAt: made.At}, err)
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
			OrderID: r.Ref, Reason: r.Reason, Actor: r.Actor, CreatedAt: r.At,
		}
	})
}

func renderProduct(p catalog.Product) Product {
	return Product{
		SKU: p.SKU, Name: p.Name, Variant: p.Variant, Group: p.Group, Position: p.Position, Price: p.Price,
		Description: p.Description, Picture: p.Picture, Hidden: p.Hidden, LowStock: p.LowStock,
		Stock: p.Stock, Committed: p.Committed, OnHand: p.OnHand(), Version: p.Version, Revision: p.Revision,
		LimitPerCustomer: orNull(p.LimitPerCustomer), SaleStartsAt: orNull(p.SaleStartsAt),
	}
}

// assign sets field if the request gave a value.
func assign[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

// nullAsZero gives nil for a field that was left out, and the zero value for null.
func nullAsZero[T any](field nullable.Nullable[T]) *T {
	if !field.IsSpecified() {
		return nil
	}
	value, _ := field.Get()
	return &value
}

func required(field string, value *int64) error {
	if value == nil {
		return fault.Invalid(field, "is required")
	}
	return nil
}

// positive refuses a 0 that the caller gave, where 0 stands for "none" inside the shop.
func positive(field string, value *int64) error {
	if value != nil && *value < 1 {
		return fault.Invalid(field, "must be at least 1, not %d", *value)
	}
	return nil
}
