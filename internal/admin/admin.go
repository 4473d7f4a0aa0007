// Package admin is the pages from which a merchant runs the shop. They decode,
// call and render: the rules are those of stock, order, sheet and auth.
package admin

import (
	"html/template"
	"net/http"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/email"
	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/erasure"
	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/payment"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/sms"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/upload"
	"github.com/shop/shop/internal/webhook"
)

const (
	pageSize = 50
	// maxPictureForm lets a picture that is too large arrive, so that the rest of its form is not lost.
	maxPictureForm = 32 << 20
)

// An Admin serves the pages.
type Admin struct {
	Merchants auth.Merchants
	Tokens    *auth.Tokens
	Settings  *settings.Cache
	Catalog   *catalog.Catalog
	Inventory *stock.Inventory
	Pictures  *catalog.Pictures
	Orders    *order.Service
	Eraser    erasure.Eraser
	Payments  *payment.Service
	Uploads   upload.Queue
	Exporter  sheet.Exporter
	Feed      *event.Feed
	Outbox    *outbox.Outbox
	Email     *email.Service
	Webhook   *webhook.Endpoint // nil without a receiver
	SMS       *sms.Service
	FixedHold time.Duration // unless 0, it overrides the setting
	Demo      bool
	PublicURL string // the shop's own address, or "" if it has not been told
	// CheckReady says why this node cannot take orders.
	CheckReady func() error

	rate *order.Rate
	low  *catalog.LowWatch
}

var pages = sync.OnceValue(func() *page.Set {
	return page.Parse("admin", template.FuncMap{
		"productPath": productPath, "upcoming": upcoming, "orderNumber": order.Number, "grouped": english.Number[int64], "counted": english.Count[int],
		"statusName": statusName, "eventName": eventName, "movementName": movementName,
		"chargeName": chargeName, "editedWords": editedWords, "lineInput": lineInput, "rowInput": rowInput,
		"hint": withHint, "as": withType, "required": withRequired, "choices": withChoices, "day": dayWords, "sized": catalog.SizedPicture,
	})
})

// maxFileForm is the size of the largest form, in bytes: that with a file of products.
const maxFileForm = sheet.MaxBytes + page.MaxForm

// Mount adds the pages to a router.
func (a *Admin) Mount(router gin.IRouter) {
	a.rate, a.low = &order.Rate{Orders: a.Orders}, &catalog.LowWatch{Catalog: a.Catalog, Most: panelRows}

	public := router.Group("/admin", page.Protect(page.MaxForm, a.refuse))
	public.Match([]string{http.MethodGet, http.MethodHead}, "/sign-in", a.handle(a.showSignIn))
	public.POST("/sign-in", a.handle(a.signIn))

	// The session is checked first, so that no body is read without one.
	signedIn := router.Group("/admin", a.requireSession)
	usual := signedIn.Group("", page.Protect(page.MaxForm, a.refuse))
	get := func(path string, h handler) { usual.GET(path, a.handle(h)) }
	post := func(path string, h handler) { usual.POST(path, a.handle(h)) }
	long := func(method, path string, maxBytes int64, h handler) {
		signedIn.Handle(method, path, page.ExtendDeadlines, page.Protect(maxBytes, a.refuse), a.handle(h))
	}

	get("", a.showDashboard)
	get("/session", confirmSession)
	post("/sign-out", a.signOut)

	get("/orders", a.showOrders)
	get("/orders/review", a.reviewSteps)
	post("/orders/review", a.takeSteps)
	get("/orders/:id", a.showOrder)
	post("/orders/:id/payment", a.answerPayment)
	post("/orders/:id", a.takeStep)
	get("/orders/new", a.showNewOrder)
	long(http.MethodPost, "/orders/new", maxLinesForm, a.createOrder)
	get("/orders/:id/edit", a.onOrder(a.showEdit))
	long(http.MethodPost, "/orders/:id/edit", maxLinesForm, a.onOrder(a.editOrder))
	get("/orders/:id/contact", a.onOrder(a.showContact))
	post("/orders/:id/contact", a.onOrder(a.saveContact))
	post("/orders/:id/ship", a.onOrder(a.ship))
	get("/orders/:id/slips/:version", a.onOrder(a.showSlip))
	get("/orders/:id/refund", a.onOrder(a.showRefund))
	post("/orders/:id/refund", a.onOrder(a.refund))
	get("/orders/:id/exchange", a.onOrder(a.showExchange))
	post("/orders/:id/exchange", a.onOrder(a.exchange))
	post("/orders/:id/close-withdrawal", a.closeWithdrawal)

	get("/products", a.showProducts)
	long(http.MethodPost, "/products", page.MaxForm, a.changeProducts)
	get("/products/new", a.showNewProduct)
	long(http.MethodPost, "/products/new", maxPictureForm, a.createProduct)
	get("/product", a.showProduct)
	long(http.MethodPost, "/product", maxPictureForm, a.saveProduct)
	post("/product/size", a.addSize)
	post("/product/receive", a.receiveStock)
	post("/product/count", a.countStock)
	post("/product/incoming", a.expectStock)
	post("/product/transfer", a.transferStock)
	get("/product/shortage", a.showShortage)

	get("/files", a.showFiles)
	long(http.MethodPost, "/files", maxFileForm, a.uploadFile)
	long(http.MethodGet, "/files/:id", 0, a.showImport)
	long(http.MethodPost, "/files/:id", page.MaxForm, a.confirmImport)
	get("/export/:what", a.export)
	get("/tracking", a.showTracking)
	long(http.MethodPost, "/tracking", maxFileForm, a.previewTracking)
	long(http.MethodPost, "/tracking/ship", sheet.MaxTrackingBytes, a.shipTracking)
	long(http.MethodGet, "/orders/:id/erase", 0, a.showErasure)
	long(http.MethodPost, "/orders/:id/erase", page.MaxForm, a.eraseBuyer)

	get("/messages", a.showMessages)
	post("/messages/retry", a.retryMessage)
	long(http.MethodPost, "/messages/test", page.MaxForm, a.testChannel)
	get("/settings", a.showSettings)
	post("/settings", a.saveSettings)
	post("/settings/zone", a.saveZone)
	get("/settings/pages/:name", a.showShopPage)
	long(http.MethodPost, "/settings/pages/:name", maxPageForm, a.saveShopPage)
	get("/settings/shipping", a.showShippingZone)
	post("/settings/shipping", a.saveShippingZone)
	post("/settings/shipping/remove", a.removeShippingZone)
	get("/settings/locations", a.showLocations)
	post("/settings/locations", a.addLocation)
	get("/access", a.showAccess)
	post("/access/link", a.makeLink)
	post("/access/dismiss", a.signOutOthers)
	post("/access/sign-out", a.signOutOne)
	post("/access/tokens", a.createToken)
	post("/access/revoke", a.revokeToken)
}

// A handler answers, or returns an error for the problem page.
type handler func(*request) error

func (a *Admin) handle(h handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		if err := h(a.newRequest(c)); err != nil {
			a.refuse(c, err)
		}
	}
}

func (a *Admin) refuse(c *gin.Context, err error) {
	if fault.CodeOf(err) == fault.TooLarge {
		err = fault.New(fault.TooLarge, "that was too large: a file of products may have %d MiB, and a picture %d MiB", sheet.MaxBytes>>20, catalog.MaxPictureBytes>>20)
	}
	r := a.newRequest(c)
	r.explain(err)
	r.render("problem", nil)
}
