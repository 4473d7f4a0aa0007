package api

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// MaxBody is the size of the largest request body, in bytes.
const MaxBody = 1 << 20

var (
	strict      = json.RejectUnknownMembers(true)
	errTooLarge = &fault.Error{Code: fault.TooLarge, Field: "body", Detail: "body must be at most 1 MiB"}
	buffers     = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

func recycle(buffer *bytes.Buffer) {
	if buffer.Cap() <= 64<<10 { // a rare large body must not stay in memory
		buffer.Reset()
		buffers.Put(buffer)
	}
}

// noNulls is for bodies in which a field that is left out means "keep it" or "do not check it", and null must not pass for that.
var noNulls = json.JoinOptions(strict, json.WithUnmarshalers(json.JoinUnmarshalers(refuseNull[int64](), refuseNull[string](), refuseNull[bool](),
	refuseNull[ShipTo](), refuseNull[Metadata](), refuseNull[[]NewLine](), refuseNull[[]NewCharge](), refuseNull[[]Zone]())))

func refuseNull[T any]() *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(dec *jsontext.Decoder, _ **T) error {
		if dec.PeekKind() != 'n' {
			return errors.ErrUnsupported // decode as usual
		}
		return errors.New("null")
	})
}

// decode reads the body into target, or refuses the request and reports false.
// An empty body leaves target as it is.
func decode[T any](c *gin.Context, target *T) bool { return decodeWith(c, target, strict) }

func decodeWith[T any](c *gin.Context, target *T, options json.Options) bool {
	if c.Request.ContentLength > MaxBody {
		Refuse(c, errTooLarge)
		return false
	}
	body := buffers.Get().(*bytes.Buffer)
	defer recycle(body)
	_, err := body.ReadFrom(http.MaxBytesReader(c.Writer, c.Request.Body, MaxBody))
	if err == nil && body.Len() > 0 {
		err = json.Unmarshal(body.Bytes(), target, options)
	}
	if err != nil {
		Refuse(c, bodyRefusal(err))
	}
	return err == nil
}

func bodyRefusal(err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return errTooLarge
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fault.Invalid(fieldAt(syntax.JSONPointer), "is not valid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)
	}
	meaning, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return fault.Invalid("body", "did not arrive whole; send it again")
	case errors.Is(err, json.ErrUnknownName):
		return fault.Invalid(fieldAt(meaning.JSONPointer), "is not a field of this call; %s lists them", docsPath)
	default:
		return fault.Invalid(fieldAt(meaning.JSONPointer), "must be %s", describe(meaning.GoType))
	}
}

// fieldAt turns /lines/2/quantity into lines[2].quantity.
func fieldAt(pointer jsontext.Pointer) string {
	var field strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			field.WriteString("[" + token + "]")
		} else {
			field.WriteString("." + token)
		}
	}
	if field.Len() == 0 {
		return "body"
	}
	return fmt.Sprintf("%.100s", strings.TrimPrefix(field.String(), "."))
}

func describe(t reflect.Type) string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Map { // an optional or a nullable value
		t = t.Elem()
	}
	switch {
	case t == reflect.TypeFor[time.Time]():
		return "an RFC 3339 time such as 2030-01-31T09:00:00Z"
	case t.Kind() == reflect.Int64:
		return "a whole number within its range, without quotes, a point or an exponent"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}

// The generated routes name a bad parameter only in their message.
var parameterName = regexp.MustCompile(`(?:parameter|argument|value for) '?([\w-]+)`)

func parameterRefusal(err error) error {
	name := "parameter"
	if match := parameterName.FindStringSubmatch(err.Error()); match != nil {
		name = match[1]
	}
	if name == "Idempotency-Key" {
		return fault.Invalid(name, "is required, once: send a value such as a UUID, and the same one when you retry")
	}
	return fault.Invalid(name, "is missing, repeated or of the wrong type; %s describes it", docsPath)
}

// bareKey gives one spelling to a key that may be sent as an RFC 8941 quoted string.
func bareKey(key string) string {
	if len(key) < 2 || key[0] != '"' || key[len(key)-1] != '"' {
		return key
	}
	return keyEscapes.Replace(key[1 : len(key)-1])
}

var keyEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

func pageSize(limit *Limit) int {
	if limit == nil {
		return store.DefaultPageSize
	}
	return *limit
}
