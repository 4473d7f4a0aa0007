package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/store"
)

// A warning or an error is logged floodLines times in a floodWindow, and then only counted.
const (
	floodLines  = 5
	floodWindow = 10 * time.Second
)

// logHandler adds request ids, and keeps an outage from flooding the log.
type logHandler struct {
	slog.Handler
	flood *flood
}

func newLogHandler(w io.Writer, format string, level slog.Level) slog.Handler {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: redact}
	var plain slog.Handler = slog.NewTextHandler(w, options)
	if format == "json" {
		plain = slog.NewJSONHandler(w, options)
	}
	return logHandler{plain, &flood{log: slog.New(plain)}}
}

func (h logHandler) Handle(ctx context.Context, record slog.Record) error {
	r := requestOf(ctx)
	if r != nil && ctx.Err() != nil && reportsCancel(record) {
		return nil // the client hung up, which is no fault of the shop's
	}
	if record.Level >= slog.LevelWarn && !h.flood.allows(record) {
		return nil
	}
	if r != nil {
		record = record.Clone()
		record.AddAttrs(slog.String("request", r.id[0]))
	}
	return h.Handler.Handle(ctx, record)
}

func reportsCancel(record slog.Record) bool {
	for attr := range record.Attrs {
		if err, ok := attr.Value.Any().(error); ok && errors.Is(err, context.Canceled) {
			return true
		}
	}
	return false
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return logHandler{h.Handler.WithAttrs(attrs), h.flood}
}

func (h logHandler) WithGroup(name string) slog.Handler {
	return logHandler{h.Handler.WithGroup(name), h.flood}
}

var phoneNumber = regexp.MustCompile(`(\+|%2B)\d{7,15}`)

// redact covers for the errors of other programs, which quote what they refuse.
func redact(_ []string, attr slog.Attr) slog.Attr {
	if _, isError := attr.Value.Any().(error); isError || attr.Value.Kind() == slog.KindString {
		attr.Value = slog.StringValue(phoneNumber.ReplaceAllString(store.Redact(attr.Value.String()), "[phone]"))
	}
	return attr
}

type flood struct {
	log *slog.Logger

	mu   sync.Mutex
	seen map[lineKind]int // in this window; nil between windows
}

// A lineKind includes the refusal's code, so that a flood of 503s cannot hide one 500.
type lineKind struct{ message, code string }

func (f *flood) allows(record slog.Record) bool {
	kind := lineKind{message: record.Message}
	for attr := range record.Attrs {
		if attr.Key == "code" {
			kind.code = attr.Value.String()
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.seen == nil {
		f.seen = map[lineKind]int{}
		time.AfterFunc(floodWindow, f.endWindow)
	}
	f.seen[kind]++
	return f.seen[kind] <= floodLines
}

func (f *flood) endWindow() {
	f.mu.Lock()
	seen := f.seen
	f.seen = nil
	f.mu.Unlock()
	for kind, count := range seen {
		if count > floodLines {
			f.log.Error("repeats left out", "of", kind.message, "code", kind.code, "count", count-floodLines)
		}
	}
}

// logRequest names the route, never the path or the query: those hold buyers' names and phone numbers.
func logRequest(c *gin.Context) {
	start := time.Now()
	c.Next()
	slog.DebugContext(c.Request.Context(), "answered",
		"method", c.Request.Method, "route", c.FullPath(), "status", c.Writer.Status(), "took", time.Since(start))
}

// recoverPanic stands in for gin.Recovery, which can log the request with its cookies.
func recoverPanic(c *gin.Context) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		if cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it in the same way
			slog.ErrorContext(c.Request.Context(), "panic", "route", c.FullPath(), "error", fmt.Sprint(cause), "stack", string(debug.Stack()))
			if !c.Writer.Written() {
				refuse(c, errPanic)
				return
			}
		}
		panic(http.ErrAbortHandler) // half a reply must not pass for a whole one
	}()
	c.Next()
}
