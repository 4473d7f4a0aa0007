package storefront

import (
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/shop/shop/internal/email"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
)

// linkCookie has the keys of the last links from emails that this browser followed.
var linkCookie = page.Cookie{Name: "shop_links", Path: "/", Life: 24 * time.Hour}

const maxLinkKeys = 10

func (r *request) linkKeys() []string {
	return strings.FieldsFunc(linkCookie.Get(r.Context), func(c rune) bool { return c == '.' })
}

// followLink moves the key of an email's link into a cookie, and leaves checking it to the order's
// page. So no page is shown at an address that opens the order, for a Referer to pass on.
func (s *Storefront) followLink(r *request) error {
	id, key := r.Param("id"), r.Query("key")
	r.Header("Referrer-Policy", "no-referrer")
	if !order.IsID(id) {
		return lang.Refusal(fault.NotFound, "order.unknown")
	}
	keys := r.linkKeys()
	if _, err := hex.DecodeString(key); err == nil && len(key) == email.KeyLength && !slices.Contains(keys, key) {
		keys = append([]string{key}, keys[:min(len(keys), maxLinkKeys-1)]...)
		linkCookie.Set(r.Context, strings.Join(keys, "."))
	}
	page.Redirect(r.Context, "/orders/"+id)
	return nil
}
