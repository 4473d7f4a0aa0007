// Package merge saves a person's edit without undoing anyone else's. It compares,
// field by field, what the person was shown, what they sent, and what is stored now.
package merge

import (
	"bytes"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Field is one part of a T that a person can change.
type Field[T any] struct {
	Name  string // of its input in a form, and of its column in a file
	Label string // for people

	encode func(*T) []byte
	copy   func(to, from *T)
}

// canonical gives equal values one encoding: maps are sorted, and a time has no zone.
var canonical = json.JoinOptions(
	json.Deterministic(true), jsontext.AllowInvalidUTF8(true),
	json.WithMarshalers(json.MarshalFunc(func(t time.Time) ([]byte, error) {
		return fmt.Appendf(nil, "[%d,%d]", t.Unix(), t.Nanosecond()), nil
	})),
)

// NewField describes the part of a T that in points to. Its type must have a JSON form.
func NewField[T, V any](name, label string, in func(*T) *V) Field[T] {
	return Field[T]{
		Name: name, Label: label,
		copy: func(to, from *T) { *in(to) = *in(from) },
		encode: func(t *T) []byte {
			encoded, err := json.Marshal(in(t), canonical)
			if err != nil {
				panic(fmt.Sprintf("merge: field %s has no JSON form: %v", name, err))
			}
			return encoded
		},
	}
}

// Differs reports whether a and b have different values in the field.
func (f Field[T]) Differs(a, b T) bool { return !bytes.Equal(f.encode(&a), f.encode(&b)) }

// Copy sets the field in to, and nothing else.
func (f Field[T]) Copy(to *T, from T) { f.copy(to, &from) }

// Fields are all that a person can change in a T. A new field goes at the end,
// because baselines list the fields by position and outlive an upgrade in files.
type Fields[T any] []Field[T]

// A Baseline records what a person was shown, as a short digest of each field.
// It is letters and digits and starts with a letter, so a spreadsheet leaves it alone.
type Baseline string

const (
	baselinePrefix = "B"
	digestBytes    = 5
	digestLength   = 8 // in base 32
)

func (f Field[T]) digest(t *T) string {
	sum := sha256.Sum256(f.encode(t))
	return base32.StdEncoding.EncodeToString(sum[:digestBytes])
}

// Baseline records shown, to travel with the form or the file that shows it.
func (fields Fields[T]) Baseline(shown T) Baseline {
	var b strings.Builder
	b.WriteString(baselinePrefix)
	for _, f := range fields {
		b.WriteString(f.digest(&shown))
	}
	return Baseline(b.String())
}

// ParseBaseline reads a baseline that has come back, and reports whether it is well formed.
func ParseBaseline(text string) (Baseline, bool) {
	digests, ok := strings.CutPrefix(text, baselinePrefix)
	decoded, err := base32.StdEncoding.DecodeString(digests)
	if !ok || err != nil || len(decoded) == 0 || len(decoded)%digestBytes != 0 {
		return "", false
	}
	return Baseline(text), true
}

// digest gives the digest of field i, or "" if the baseline is older than that field.
func (b Baseline) digest(i int) string {
	start := len(baselinePrefix) + i*digestLength
	if start+digestLength > len(b) {
		return ""
	}
	return string(b[start : start+digestLength])
}

// A Result is the outcome of a merge.
type Result[T any] struct {
	// Merged is what is stored, with the person's changes. In a conflict it keeps the stored value.
	Merged T
	// Sent is what the person sent, and so holds the other value of each conflict.
	Sent T
	// Changed are the fields in which Merged differs from what is stored.
	Changed Fields[T]
	// Conflicts are the fields that the person and someone else changed to different values.
	Conflicts Fields[T]
}

// Merge applies to stored the fields in which sent differs from what was shown.
// Merging the same edit twice changes nothing more.
//
// If the person could not send some fields, such as those of a deleted column,
// sent must have the stored values there. A field that shown does not record
// is a conflict whenever sent and stored differ.
func (fields Fields[T]) Merge(shown Baseline, sent, stored T) Result[T] {
	r := Result[T]{Merged: stored, Sent: sent}
	for i, f := range fields {
		switch was := shown.digest(i); {
		case !f.Differs(sent, stored), f.digest(&sent) == was:
		case f.digest(&stored) == was:
			f.Copy(&r.Merged, sent)
			r.Changed = append(r.Changed, f)
		default:
			r.Conflicts = append(r.Conflicts, f)
		}
	}
	return r
}

// Names lists the fields' names.
func (fields Fields[T]) Names() []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}
