package page

import (
	"log/slog"
	"math"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/store"
)

// A Problem is an error as a page shows it.
type Problem struct {
	Status  int
	Code    fault.Code
	Field   string // the input at fault, if one is
	Message string // a sentence
}

// Explain puts any error into English words that are safe to show, after Refusal has dealt with it.
func Explain(c *gin.Context, err error) Problem {
	refusal := Refusal(c, err, "page failed")
	problem := Problem{Status: refusal.Code.Status(), Code: refusal.Code, Field: refusal.Field, Message: refusal.Sentence()}
	if problem.Status == http.StatusServiceUnavailable {
		problem.Message = lang.Get(lang.English).Explain(refusal)
	}
	return problem
}

// ExplainIn is Explain for a shopper.
func ExplainIn(l *lang.Language, c *gin.Context, err error) Problem {
	problem := Explain(c, err)
	problem.Message = l.Explain(store.Refusal(err))
	return problem
}

// Refusal does for an error what pages and the API both must: it sets Retry-After
// where waiting helps, and logs the cause of a failure of ours under logAs.
func Refusal(c *gin.Context, err error, logAs string) *fault.Error {
	refusal := store.Refusal(err)
	if refusal.RetryAfter > 0 {
		c.Header("Retry-After", strconv.Itoa(int(math.Ceil(refusal.RetryAfter.Seconds()))))
	}
	// The route is logged and not the path, which may hold a secret. A caller who left is no failure.
	if ctx := c.Request.Context(); refusal.Code.Status() >= http.StatusInternalServerError && refusal.Cause != nil && ctx.Err() == nil {
		slog.ErrorContext(ctx, logAs, "route", c.FullPath(), "code", refusal.Code, "error", refusal.Cause)
	}
	return refusal
}

// RefuseAsText answers with an error in plain text, where no page can be shown.
func RefuseAsText(c *gin.Context, err error) {
	problem := Explain(c, err)
	SetHeaders(c)
	c.String(problem.Status, "%s\n", problem.Message)
	c.Abort()
}
