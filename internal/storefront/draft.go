package storefront

import (
	"encoding/base64"
	"strings"
	"time"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
)

// draftCookie keeps what was typed at checkout while the shopper changes the cart or signs in.
// It is short-lived and belongs to one cart, because the next person may use the same browser.
var draftCookie = page.Cookie{Name: "shop_draft", Path: "/checkout", Life: 15 * time.Minute}

const maxDraftBytes = order.MaxText + order.MaxAddress + order.MaxEmail

// saveDraft keeps a form, unless it is too long for a cookie, or was shown to someone else.
func (r *request) saveDraft(f contactForm) {
	parts := []string{r.cart.key}
	for _, value := range f.values() {
		parts = append(parts, *value)
	}
	text := strings.Join(parts, "\x00")
	if len(text) <= len(r.cart.key)+len(contactInputs)+maxDraftBytes && len(r.cart.lines) > 0 && !r.shopperChanged() {
		draftCookie.Set(r.Context, base64.RawURLEncoding.EncodeToString([]byte(text)))
	}
}

func (r *request) draft() (f contactForm) {
	text, err := base64.RawURLEncoding.DecodeString(draftCookie.Get(r.Context))
	fields := strings.Split(string(text), "\x00")
	if err == nil && len(fields) == 1+len(contactInputs) && fields[0] == r.cart.key {
		for i, value := range f.values() {
			*value = fields[1+i]
		}
	}
	return f
}

func (r *request) clearDraft() { draftCookie.Clear(r.Context) }

// leaveCheckout keeps the form, and goes on to another page.
func (s *Storefront) leaveCheckout(path string) handler {
	return func(r *request) error {
		r.saveDraft(postedContact(r))
		page.Redirect(r.Context, path)
		return nil
	}
}

// mendLine takes fewer of a product from the checkout page, and shows that page again as it was filled in.
func (s *Storefront) mendLine(r *request) error {
	quantity, err := parseQuantity(r.Query("quantity"), 0)
	if err != nil {
		return err
	}
	sku := r.Query("sku")
	r.saveCart(r.cart.with(sku, min(quantity, r.cart.quantity(sku))))
	return s.renderCheckout(r, postedContact(r))
}
