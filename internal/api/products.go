package api

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/oapi-codegen/nullable"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
)

func (s *Server) ListProducts(c *gin.Context, params ListProductsParams) {
	ctx, cancel := bounded(c)
	defer cancel()
	page, err := s.Catalog.Select(ctx, catalog.Selection{SKUs: params.SKU, Group: params.Group, Short: params.Short}, params.Cursor, pageSize(params.Limit))
	var balances map[string]stock.Balance
	if err == nil {
		balances, err = s.Inventory.Balances(ctx, catalog.SKUs(page.Items))
	}
	replyPage(c, page, err, func(p catalog.Product) Product { return renderProduct(p, balances[p.SKU]) })
}

func (s *Server) GetProduct(c *gin.Context, sku SKU) {
	product, err := s.Catalog.Get(c.Request.Context(), sku)
	s.replyProduct(c, http.StatusOK, product, err)
}

func (s *Server) CreateProduct(c *gin.Context) {
	var body NewProduct
	token := s.admin(c)
	if token == nil || !decode(c, &body) {
		return
	}
	expectedOn, badDate := parseDate("expected_on", body.ExpectedOn)
	if err := cmp.Or(badDate, checkPictures(body.Picture, body.Pictures), required("price", body.Price), required("stock", body.Stock), positive("limit_per_customer", body.LimitPerCustomer)); err != nil {
		Refuse(c, err)
		return
	}
	product := catalog.Product{SKU: body.SKU, Quantities: stock.Quantities{Stock: *body.Stock}, Details: catalog.Details{
		Name: body.Name, Variant: body.Variant, Group: body.Group, Position: body.Position, Price: *body.Price,
		Description: body.Description, Picture: body.Picture, Hidden: body.Hidden, LowStock: catalog.DefaultLowStock,
		Untracked: body.Tracked != nil && !*body.Tracked, ExpectedOn: expectedOn, TaxClass: catalog.TaxClassNamed(body.TaxClass),
	}}
	if body.Pictures != nil {
		product.SetPictures(*body.Pictures)
	}
	assign(&product.LowStock, body.LowStock)
	assign(&product.LimitPerCustomer, body.LimitPerCustomer)
	assign(&product.SaleStartsAt, body.SaleStartsAt)

	ctx, cancel := bounded(c)
	defer cancel()
	if err := s.Catalog.CheckGroupSpelling(ctx, body.Group); err != nil {
		Refuse(c, err)
		return
	}
	product, err := s.Catalog.Create(ctx, product, actor(token))
	s.replyProduct(c, http.StatusCreated, product, err)
}

func (s *Server) UpdateProduct(c *gin.Context, sku SKU) {
	var body ProductEdit
	token := s.admin(c)
	if token == nil || !decodeWith(c, &body, noNulls) {
		return
	}
	limit := nullAsZero(body.LimitPerCustomer)
	date, _ := body.ExpectedOn.Get()
	expectedOn, badDate := parseDate("expected_on", date)
	var picture string
	assign(&picture, body.Picture)
	err := cmp.Or(badDate, checkPictures(picture, body.Pictures), positive("revision", body.Revision))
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
	if body.Group != nil {
		if err := s.Catalog.CheckGroupSpelling(ctx, *body.Group); err != nil {
			Refuse(c, err)
			return
		}
	}
	product, err := s.Catalog.UpdateAs(ctx, actor(token), sku, revision, func(d *catalog.Details) {
		assign(&d.Name, body.Name)
		assign(&d.Variant, body.Variant)
		assign(&d.Group, body.Group)
		assign(&d.Position, body.Position)
		assign(&d.Price, body.Price)
		assign(&d.Description, body.Description)
		switch {
		case body.Pictures != nil:
			d.SetPictures(*body.Pictures)
		case picture != "":
			d.Picture = picture
		case body.Picture != nil:
			d.SetPictures(nil)
		}
		assign(&d.Hidden, body.Hidden)
		assign(&d.LowStock, body.LowStock)
		assign(&d.LimitPerCustomer, limit)
		assign(&d.SaleStartsAt, nullAsZero(body.SaleStartsAt))
		if body.TaxClass != nil {
			d.TaxClass = catalog.TaxClassNamed(*body.TaxClass)
		}
		if body.Tracked != nil {
			d.Untracked = !*body.Tracked
		}
		if body.ExpectedOn.IsSpecified() {
			d.ExpectedOn = expectedOn
		}
	})
	s.replyProduct(c, http.StatusOK, product, err)
}

// checkPictures refuses a list that is faulty, or does not start with the picture that was sent beside it.
func checkPictures(first string, all *[]string) error {
	if all == nil {
		return nil
	}
	if first != "" && slices.Index(*all, first) != 0 {
		return fault.Invalid("picture", "must be the first of pictures; send only one of the two")
	}
	return catalog.CheckPictures("pictures", *all...)
}

func (s *Server) replyProduct(c *gin.Context, status int, p catalog.Product, err error) {
	var balance stock.Balance
	if err == nil {
		balance, err = s.Inventory.Balance(c.Request.Context(), p.SKU)
	}
	reply(c, status, renderProduct(p, balance), err)
}

// renderProduct takes all quantities from the balance, which read them together, so that they add up.
func renderProduct(p catalog.Product, balance stock.Balance) Product {
	p.Quantities = balance.Quantities
	locations := make([]LocationStock, len(balance.Locations))
	for i, l := range balance.Locations {
		locations[i] = LocationStock(l)
	}
	return Product{
		SKU: p.SKU, Name: p.Name, Variant: p.Variant, Group: p.Group, Position: p.Position, Price: p.Price,
		Description: p.Description, Picture: p.Picture, Pictures: p.Pictures(), Hidden: p.Hidden, LowStock: p.LowStock,
		Stock: p.Stock, Committed: p.Committed, OnHand: p.OnHand(), Version: p.Version, Revision: p.Revision,
		Short: p.Short(), Incoming: p.Incoming, Locations: locations, Tracked: !p.Untracked, ExpectedOn: orNull(formatDate(p.ExpectedOn)),
		LimitPerCustomer: orNull(p.LimitPerCustomer), SaleStartsAt: orNull(p.SaleStartsAt), TaxClass: p.TaxClassName(),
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

// parseDate gives the zero time for "".
func parseDate(field, text string) (time.Time, error) {
	date, err := time.Parse(time.DateOnly, text)
	if err != nil && text != "" {
		return date, fault.Invalid(field, "must be a date such as 2030-01-31")
	}
	return date, nil
}

func formatDate(date time.Time) string {
	if date.IsZero() {
		return ""
	}
	return date.Format(time.DateOnly)
}
