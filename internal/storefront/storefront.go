// Package storefront is the shop that shoppers see. Its pages decode, call and
// render: package order decides whether an order is granted.
package storefront

import (
	"net/http"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/email"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/payment"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/sms"
)

// A Storefront serves the pages.
type Storefront struct {
	Catalog     *catalog.Catalog
	Orders      *order.Service
	Payments    *payment.Service
	Sessions    *auth.Sessions
	Email       *email.Service
	SMS         *sms.Service
	SMSStrategy sms.Strategy
	Settings    *settings.Cache
	Hold        func() time.Duration
	Caps        Caps
	PublicURL   string // the shop's own address, or "" if it has not been told
	Demo        bool   // anyone reads the texts

	fronts       *batch.Loader[*lang.Language, tileGrid]
	ordered      *batch.Loader[order.CustomerKey, order.Order]
	bodies       pageBodies
	rate         orderRate
	proxyWarning sync.Once
}

// Mount adds the pages to a router.
func (s *Storefront) Mount(router gin.IRouter) {
	s.fronts = batch.NewLoader(s.readFront)
	s.ordered = batch.NewLoader(s.Orders.ByKeys)
	site := router.Group("", page.Protect(page.MaxForm, s.refuse))
	get := func(path string, h handler) {
		site.Match([]string{http.MethodGet, http.MethodHead}, path, s.handle(h))
	}
	post := func(path string, h handler) { site.POST(path, s.handle(h)) }

	get("/", s.showCatalogue)
	get("/product", s.showProduct)
	get("/pages/:name", s.showMerchantPage)
	get("/cart", s.showCart)
	post("/cart/add", s.addToCart)
	post("/cart/set", s.setInCart)
	get("/checkout", s.showCheckout)
	post("/checkout", s.placeOrder)
	post("/checkout/cart", s.leaveCheckout("/cart"))
	post("/checkout/sign-in", s.leaveCheckout("/sign-in?next=/checkout"))
	post("/checkout/quote", s.requote)
	post("/checkout/mend", s.mendLine)
	get("/orders", s.showOrders)
	get("/orders/:id", s.showOrder)
	get("/orders/:id/open", s.followLink)
	post("/orders/:id/cancel", s.step(order.Cancel))
	post("/orders/:id/again", s.orderAgain)
	get("/orders/:id/withdraw", s.showWithdrawal)
	post("/orders/:id/withdraw", s.step(order.Withdraw))
	get("/sign-in", s.showSignIn)
	post("/sign-in", s.sendCode)
	get("/sign-in/code", s.showCode)
	post("/sign-in/code", s.signIn)
	post("/sign-out", s.signOut)
	post("/forget", s.forget)
	if s.Payments.Methods().Provider != "" {
		post("/orders/:id/pay", s.pay)
		get("/orders/:id/paying", s.showPaying)
		get("/orders/:id/return", s.showReturn)
	}
	if s.Demo {
		get("/inbox", s.showInbox)
	}
}

// NotFound is the page for a path that nothing serves.
func (s *Storefront) NotFound(c *gin.Context) {
	page.SetHeaders(c)
	s.refuse(c, lang.Refusal(fault.NotFound, "problem.no_page"))
}

// A handler answers, or returns an error for the problem page.
type handler func(*request) error

func (s *Storefront) handle(h handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		if err := h(s.newRequest(c)); err != nil {
			s.refuse(c, err)
		}
	}
}

func (s *Storefront) refuse(c *gin.Context, err error) {
	r := s.newRequest(c)
	problem, remedy := r.explain(err), link{}
	if c.Request.Method == http.MethodGet && (problem.Status == http.StatusInternalServerError || problem.Status == http.StatusServiceUnavailable) {
		remedy = link{"?" + c.Request.URL.RawQuery, "problem.again"} // relative, so no path can make it lead to another site
	}
	r.render("problem", s.frame(r).with(problem, remedy))
}
