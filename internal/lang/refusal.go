package lang

import (
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/shop/shop/internal/fault"
)

// Refusal makes a refusal from a message. Its detail, for the API and the log, is the English one.
func Refusal(code fault.Code, key string, args ...any) *fault.Error {
	sentence := Get(English).Text(key, args...)
	_, first := utf8.DecodeRuneInString(sentence)
	detail := strings.ToLower(sentence[:first]) + strings.TrimSuffix(sentence[first:], ".")
	return (&fault.Error{Code: code, Detail: detail}).Worded(key, args...)
}

// Explain tells a shopper of a refusal. A message's {field} is the message field.NAME of the input at fault.
// A refusal that has no message gets a general one, or in English its own detail.
func (l *Language) Explain(refusal *fault.Error) string {
	field, named := l.texts["field."+refusal.Field]
	switch status := refusal.Code.Status(); {
	case status == http.StatusServiceUnavailable:
		return l.Text("problem.busy")
	case refusal.Message != "" && (named || !strings.Contains(l.texts[refusal.Message], "{field}")):
		return l.Text(refusal.Message, append([]any{"field", field}, refusal.Args...)...)
	case status == http.StatusInternalServerError:
		return l.Text("problem.internal")
	case l.Code == English:
		return refusal.Sentence()
	default:
		return l.Text("problem.other")
	}
}
