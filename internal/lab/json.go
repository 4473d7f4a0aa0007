package lab

import (
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// WriteJSON writes a report as the lab's commands and routes give it: indented, with durations in nanoseconds.
func WriteJSON[T any](w io.Writer, report T) error {
	nanoseconds := json.MarshalToFunc(func(enc *jsontext.Encoder, d time.Duration) error {
		return enc.WriteToken(jsontext.Int(int64(d)))
	})
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), report, json.WithMarshalers(nanoseconds))
}
