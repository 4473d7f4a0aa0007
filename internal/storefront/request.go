package storefront

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/page"
	phones "github.com/shop/shop/internal/phone"
)

// A guest and a session are separate cookies, so that a guest is known without a query.
var (
	guestCookie   = page.Cookie{Name: "shop_guest", Path: "/", Life: 365 * 24 * time.Hour}
	sessionCookie = page.Cookie{Name: "shop_session", Path: "/", Life: auth.SessionLife}
)

// minToken keeps a cookie that was emptied or cut short from being a guest that others share.
const minToken = 16

// A request is a call for a storefront page, and who made it.
type request struct {
	*gin.Context
	ctx      context.Context
	lang     *lang.Language
	sessions *auth.Sessions
	cart     cart
	guest    string // a customer, or "" for a visitor who has never had a cart
	session  string // a token, which may be stale
	phone    *string
}

func (s *Storefront) newRequest(c *gin.Context) *request {
	r := &request{Context: c, ctx: c.Request.Context(), lang: s.Settings.Get().Lang(), sessions: s.Sessions, cart: decodeCart(cartCookie.Get(c)), session: sessionCookie.Get(c)}
	if token := guestCookie.Get(c); len(token) >= minToken {
		r.guest = auth.GuestCustomer(token)
	}
	return r
}

// form gives a field of the posted form.
func (r *request) form(name string) string { return r.Request.PostForm.Get(name) }

// ensureGuest makes the visitor a guest. It must happen before checkout is posted,
// or the two requests of a double click would be two customers.
func (r *request) ensureGuest() {
	if r.guest == "" {
		r.becomeNewGuest()
	}
}

func (r *request) becomeNewGuest() {
	token := rand.Text()
	guestCookie.Set(r.Context, token)
	r.guest = auth.GuestCustomer(token)
}

// signedIn gives the visitor's phone, or "".
func (r *request) signedIn() (string, error) {
	if r.session == "" {
		return "", nil
	}
	if r.phone == nil {
		phone, err := r.sessions.Phone(r.ctx, r.session)
		if err != nil {
			return "", err
		}
		r.phone = &phone
	}
	return *r.phone, nil
}

// shopper names who the visitor would order as, for a form to carry. Each sign-in is another.
func (r *request) shopper() string {
	who := r.guest
	if phone, _ := r.signedIn(); phone != "" { // placing calls signedIn itself, and gets the error
		who = "session:" + r.session
	}
	digest := sha256.Sum256([]byte(who))
	return base64.RawURLEncoding.EncodeToString(digest[:12])
}

// shopperChanged reports whether the posted form was shown to someone else than who the visitor now is.
func (r *request) shopperChanged() bool {
	shown := r.form("shopper")
	return shown != "" && shown != r.shopper()
}

// customers lists everyone whose orders are the visitor's. The browser's guest is not
// one of them while someone is signed in, who may be another person.
func (r *request) customers() ([]string, error) {
	switch phone, err := r.signedIn(); {
	case phone != "":
		guests, err := r.sessions.FormerGuests(r.ctx, phone)
		return append(phones.Spellings(phone), guests...), err
	case err != nil || r.guest == "":
		return nil, err
	default:
		return []string{r.guest}, nil
	}
}

// is reports whether a customer is the visitor.
func (r *request) is(customer string) (bool, error) {
	if phone, err := r.signedIn(); err != nil || customer == phone {
		return err == nil, err
	}
	customers, err := r.customers()
	return slices.Contains(customers, customer), err
}
