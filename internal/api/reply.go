package api

import (
	"bytes"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/store"
)

// Header values are shared between replies, so that the hot path allocates none.
var (
	jsonType    = []string{"application/json"}
	problemType = []string{"application/problem+json"}
	// A refusal may quote what it refuses, and a replay must give its keys in the same order.
	lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
)

// reply answers with value, or with a problem if err is set.
func reply[T any](c *gin.Context, status int, value T, err error) {
	if err != nil {
		Refuse(c, err)
		return
	}
	write(c, status, jsonType, &value)
}

func write[T any](c *gin.Context, status int, contentType []string, value *T) {
	body := buffers.Get().(*bytes.Buffer)
	defer recycle(body)
	if err := json.MarshalWrite(body, value, lenient); err != nil {
		panic(err) // the types are our own, and all can be encoded
	}
	c.Writer.Header()["Content-Type"] = contentType
	c.Writer.WriteHeader(status)
	_, _ = c.Writer.Write(body.Bytes()) // a caller that has gone cannot be told
}

// Refuse answers with the RFC 9457 problem that err stands for.
func Refuse(c *gin.Context, err error) {
	refusal := page.Refusal(c, err, "call failed")
	status := refusal.Code.Status()
	if refusal.Code == fault.Unauthorized {
		c.Header("WWW-Authenticate", "Bearer")
	}
	c.Abort()
	write(c, status, problemType, &Problem{
		Title: http.StatusText(status), Status: status, Code: string(refusal.Code), Detail: refusal.Detail,
		Field: refusal.Field, Lines: refusal.Short, NeedsRefund: refusal.NeedsRefund, Total: refusal.Total,
	})
}

// listPage is the shape of every page.
type listPage[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next"`
}

func replyPage[From, To any](c *gin.Context, found store.Page[From], err error, render func(From) To) {
	reply(c, http.StatusOK, listPage[To]{list.Map(found.Items, render), orNull(found.Next)}, err)
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func markReplayed(c *gin.Context, replayed bool) {
	if replayed {
		c.Header("Idempotent-Replayed", "true")
	}
}

func markStrategy(c *gin.Context, name string) { c.Writer.Header()["Shop-Strategy"] = []string{name} }
