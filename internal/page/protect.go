package page

import (
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
)

// MaxForm is a body limit that suits any form without a file.
const MaxForm = 256 << 10

// No inline script or style runs, so text that escaped its template could still do nothing.
// Pictures may come from elsewhere, as imported products name theirs by URL.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' https:; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Every reply shares these slices, which saves five allocations a request.
var headers = http.Header{
	"Content-Security-Policy":    {policy},
	"X-Content-Type-Options":     {"nosniff"},
	"Referrer-Policy":            {"same-origin"},
	"Cross-Origin-Opener-Policy": {"same-origin"},
	"Cache-Control":              {"no-store"},
}

// SetHeaders marks a reply as a page: strict about what it loads, and never cached.
func SetHeaders(c *gin.Context) { maps.Copy(c.Writer.Header(), headers) }

// Protect is the middleware of every page. It sets the headers, refuses forms
// that another site sent, and reads a POST's form, of at most maxBytes, into
// c.Request.PostForm and c.Request.MultipartForm. It hands a refusal to refuse.
func Protect(maxBytes int64, refuse func(*gin.Context, error)) gin.HandlerFunc {
	origins := http.NewCrossOriginProtection()
	return func(c *gin.Context) {
		SetHeaders(c)
		var err error
		if origins.Check(c.Request) != nil {
			err = lang.Refusal(fault.Forbidden, "form.other_site")
		} else if c.Request.Method == http.MethodPost {
			err = readForm(c, maxBytes)
		}
		if err != nil {
			refuse(c, err)
			c.Abort()
		} else if files := c.Request.MultipartForm; files != nil {
			defer func() { _ = files.RemoveAll() }()
			c.Next()
		}
	}
}

func readForm(c *gin.Context, maxBytes int64) error {
	const inMemory = 1 << 20 // a larger upload goes to a file
	if c.Request.ContentLength > maxBytes {
		return errTooLarge(maxBytes)
	}
	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxBytes)
	err := c.Request.ParseForm()
	if err == nil && c.ContentType() == gin.MIMEMultipartPOSTForm {
		err = c.Request.ParseMultipartForm(inMemory)
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return errTooLarge(maxBytes)
	}
	if err != nil {
		return lang.Refusal(fault.InvalidRequest, "form.unreadable")
	}
	return nil
}

func errTooLarge(maxBytes int64) error {
	return lang.Refusal(fault.TooLarge, "form.too_large", "size", maxBytes>>10)
}

// Redirect sends the browser on to a page, after a form.
func Redirect(c *gin.Context, path string) {
	c.Header("Location", path)
	c.Status(http.StatusSeeOther)
}

// ExtendDeadlines lifts the server's limits, which are made for orders, from one request: an upload, a preview, or a change to many rows.
func ExtendDeadlines(c *gin.Context) {
	connection, deadline := http.NewResponseController(c.Writer), time.Now().Add(30*time.Minute)
	_, _ = connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline) // if it is gone, the handler finds out
}
