package page

import (
	"log/slog"
	"math"
	"net/http"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"shop/internal/fault"
	"shop/internal/store"
)

// A Problem is an error as a page shows it.
type Problem struct {
	Status  int
	Code    fault.Code
	Field   string // the input at fault, if one is
	Message string // a sentence
}

// Explain puts any error into words that are safe to show. It logs the cause
// of a failure of ours, and sets Retry-After where waiting helps.
func Explain(c *gin.Context, err error) Problem {
	refusal := store.Refusal(err)
	problem := Problem{Status: refusal.Code.Status(), Code: refusal.Code, Field: refusal.Field, Message: sentence(refusal.Detail)}
	if refusal.RetryAfter > 0 {
		c.Header("Retry-After", strconv.Itoa(int(math.Ceil(refusal.RetryAfter.Seconds()))))
	}
	if problem.Status == http.StatusServiceUnavailable {
		problem.Message = "The shop is very busy. Please try again in a moment."
	}
	// The route is logged and not the path, which may hold a secret. A visitor who left is no failure.
	if ctx := c.Request.Context(); problem.Status >= http.StatusInternalServerError && refusal.Cause != nil && ctx.Err() == nil {
		slog.ErrorContext(ctx, "page failed", "route", c.FullPath(), "code", refusal.Code, "error", refusal.Cause)
	}
	return problem
}

func sentence(detail string) string {
	first, size := utf8.DecodeRuneInString(detail)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(detail[size:], ".") + "."
}
