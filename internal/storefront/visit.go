package storefront

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/page"
)

// A guest and a session are separate cookies, so that a guest is known without a query.
var (
	guestCookie   = page.Cookie{Name: "shop_guest", Path: "/", Life: 365 * 24 * time.Hour}
	sessionCookie = page.Cookie{Name: "shop_session", Path: "/", Life: auth.SessionLife}
)

// minToken keeps a cookie that was emptied or cut short from being a guest that others share.
const minToken = 16

// A visit is one request, and who made it.
type visit struct {
	*gin.Context
	ctx      context.Context
	sessions *auth.Sessions
	cart     cart
	guest    string // a customer, or "" for a visitor who has never had a cart
	session  string // a token, which may be stale
	phone    *string
}

func (s *Storefront) newVisit(c *gin.Context) *visit {
	v := &visit{Context: c, ctx: c.Request.Context(), sessions: s.Sessions, cart: decodeCart(cartCookie.Get(c)), session: sessionCookie.Get(c)}
	if token := guestCookie.Get(c); len(token) >= minToken {
		v.guest = auth.GuestCustomer(token)
	}
	return v
}

// form gives a field of the posted form.
func (v *visit) form(name string) string { return v.Request.PostForm.Get(name) }

// welcome makes the visitor a guest. It must happen before checkout is posted,
// or the two requests of a double click would be two customers.
func (v *visit) welcome() {
	if v.guest == "" {
		v.becomeNewGuest()
	}
}

func (v *visit) becomeNewGuest() {
	token := rand.Text()
	guestCookie.Set(v.Context, token)
	v.guest = auth.GuestCustomer(token)
}

// signedIn gives the visitor's phone, or "".
func (v *visit) signedIn() (string, error) {
	if v.session == "" {
		return "", nil
	}
	if v.phone == nil {
		phone, err := v.sessions.Phone(v.ctx, v.session)
		if err != nil {
			return "", err
		}
		v.phone = &phone
	}
	return *v.phone, nil
}

// customers lists everyone whose orders are the visitor's.
func (v *visit) customers() ([]string, error) {
	var customers []string
	phone, err := v.signedIn()
	if phone != "" {
		customers, err = v.sessions.FormerGuests(v.ctx, phone)
		customers = append(customers, phone)
	}
	if v.guest != "" {
		customers = append(customers, v.guest)
	}
	return customers, err
}

// is reports whether a customer is the visitor.
func (v *visit) is(customer string) (bool, error) {
	if customer == v.guest {
		return true, nil
	}
	if phone, err := v.signedIn(); err != nil || customer == phone {
		return err == nil, err
	}
	customers, err := v.customers()
	return slices.Contains(customers, customer), err
}
