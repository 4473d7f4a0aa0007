package order

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"
)

// An id is the time in microseconds and 65 random bits, in Crockford's base 32.
// The time makes inserts append to the table and lists run newest first. The
// random bits make an id unguessable.
const (
	idAlphabet   = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	idTimeDigits = 11
	idLength     = 24
	afterEveryID = "~"
)

// FirstID sorts after the ids of orders placed before t, and before all others.
func FirstID(t time.Time) string {
	var digits [idTimeDigits]byte
	for i, micros := idTimeDigits-1, uint64(t.UnixMicro()); i >= 0; i, micros = i-1, micros/32 {
		digits[i] = idAlphabet[micros%32]
	}
	return string(digits[:])
}

// newIDs makes count ids for one moment, in ascending order.
func newIDs(now time.Time, count int) []string {
	prefix, text := FirstID(now), make([]byte, count*idLength)
	_, _ = rand.Read(text) // never fails
	for id := range slices.Chunk(text, idLength) {
		for i := copy(id, prefix); i < idLength; i++ {
			id[i] = idAlphabet[id[i]%32]
		}
	}
	all, ids := string(text), make([]string, count)
	for i := range ids {
		ids[i] = all[i*idLength : (i+1)*idLength]
	}
	slices.Sort(ids)
	return ids
}

// IsID reports whether text has the form of an order's id.
func IsID(text string) bool {
	return len(text) == idLength && strings.Trim(text, idAlphabet) == ""
}
