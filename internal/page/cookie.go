package page

import (
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
)

// A Cookie is one that scripts cannot read and other sites' forms do not carry.
type Cookie struct {
	Name string
	Path string
	Life time.Duration
}

// Get gives the value that the browser sent, or "".
func (k Cookie) Get(c *gin.Context) string {
	cookie, err := c.Request.Cookie(k.Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// Set stores a value, which must be printable ASCII without quotes, semicolons or backslashes.
func (k Cookie) Set(c *gin.Context, value string) { k.write(c, value, int(k.Life.Seconds())) }

// Clear has the browser forget the cookie.
func (k Cookie) Clear(c *gin.Context) { k.write(c, "", -1) }

func (k Cookie) write(c *gin.Context, value string, maxAge int) {
	http.SetCookie(c.Writer, &http.Cookie{
		Name: k.Name, Value: value, Path: k.Path, MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: overTLS(c.Request),
	})
}

// overTLS believes these headers from anyone: a false one only makes its sender's own cookie stricter.
func overTLS(r *http.Request) bool {
	return r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(r.Header.Get("Origin"), "https://")
}
