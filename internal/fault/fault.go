// Package fault names the ways in which a request is refused.
package fault

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A Code is the stable name of a refusal. Clients branch on it.
type Code string

// The codes, in the order of their HTTP status.
const (
	InvalidRequest      Code = "invalid_request"
	Unauthorized        Code = "unauthorized"
	Forbidden           Code = "forbidden"
	NotFound            Code = "not_found"
	MethodNotAllowed    Code = "method_not_allowed"
	OutOfStock          Code = "out_of_stock"
	LimitExceeded       Code = "limit_exceeded"
	NotOnSale           Code = "not_on_sale"
	InvalidTransition   Code = "invalid_transition"
	WrongAmount         Code = "wrong_amount"
	TotalChanged        Code = "total_changed"
	AlreadyExists       Code = "already_exists"
	Stale               Code = "stale"
	CursorExpired       Code = "cursor_expired"
	TooLarge            Code = "too_large"
	UnknownSKU          Code = "unknown_sku"
	IdempotencyMismatch Code = "idempotency_mismatch"
	NotShippable        Code = "not_shippable"
	WrongCode           Code = "wrong_code"
	TooSoon             Code = "too_soon"
	Internal            Code = "internal"
	NotConfigured       Code = "not_configured"
	Busy                Code = "busy"
	Unavailable         Code = "unavailable"
)

// Status is the HTTP status that goes with the code.
func (c Code) Status() int {
	switch c {
	case InvalidRequest:
		return http.StatusBadRequest
	case Unauthorized:
		return http.StatusUnauthorized
	case Forbidden:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case MethodNotAllowed:
		return http.StatusMethodNotAllowed
	case OutOfStock, LimitExceeded, NotOnSale, InvalidTransition, WrongAmount, TotalChanged, AlreadyExists, Stale:
		return http.StatusConflict
	case CursorExpired:
		return http.StatusGone
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case UnknownSKU, IdempotencyMismatch, NotShippable, WrongCode:
		return http.StatusUnprocessableEntity
	case TooSoon:
		return http.StatusTooManyRequests
	case NotConfigured:
		return http.StatusNotImplemented
	case Busy, Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// An Error is a refusal that is safe to show to the caller.
type Error struct {
	Code        Code
	Detail      string // says what to do
	Field       string // the input at fault, such as lines[2].quantity
	Short       []Shortage
	NeedsRefund bool   // a payment was refused, and the money must go back
	Total       *int64 // with TotalChanged: the actual total
	RetryAfter  time.Duration
	Cause       error // for the log, never for the caller

	// Message and Args name the same refusal in package lang, if a shopper may meet it.
	Message string
	Args    []any
}

// A Shortage is a line that asks for more than there is.
type Shortage struct {
	SKU       string `json:"sku"`
	Requested int64  `json:"requested"`
	Available int64  `json:"available"`
}

func (e *Error) Error() string { return e.Detail }

func (e *Error) Unwrap() error { return e.Cause }

// Worded sets the message that tells a shopper of a new refusal.
func (e *Error) Worded(message string, args ...any) *Error {
	e.Message, e.Args = message, args
	return e
}

// Sentence is the detail with a capital and a full stop.
func (e *Error) Sentence() string {
	first, size := utf8.DecodeRuneInString(e.Detail)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(e.Detail[size:], ".") + "."
}

// New makes a refusal with a formatted detail.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalid refuses one field. The detail is the field's name followed by the formatted rule.
func Invalid(field, format string, args ...any) *Error {
	return &Error{Code: InvalidRequest, Field: field, Detail: field + " " + fmt.Sprintf(format, args...)}
}

// Retry refuses with Busy or Unavailable, after which the outcome may be unknown.
func Retry(code Code, why string, cause error) *Error {
	return &Error{Code: code, Detail: why + "; send the same request again, with the same key", RetryAfter: time.Second, Cause: cause}
}

// CodeOf gives the code of a refusal, Internal for any other error, and "" for nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return Internal
}

// Within puts a refusal's field under a parent, such as lines[2]. Any other error stays as it is.
func Within(parent string, err error) error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		nested := *refusal
		nested.Field, nested.Detail = parent+"."+refusal.Field, parent+"."+refusal.Detail
		return &nested
	}
	return err
}
