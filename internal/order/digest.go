package order

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

// A requestKey stands for a customer's idempotency key, at a fixed and short
// length. It starts with a digest of the customer alone, so the index that
// keeps keys unique also finds a customer's orders, and none is needed for that.
type requestKey [20]byte

const customerBytes = 8

// keysOf gives the first and the last key that a customer can have.
func keysOf(customer string) (first, last []byte) {
	sum := sha256.Sum256([]byte(customer))
	rest := func(fill byte) []byte { return bytes.Repeat([]byte{fill}, len(requestKey{})-customerBytes) }
	return slices.Concat(sum[:customerBytes], rest(0)), slices.Concat(sum[:customerBytes], rest(0xff))
}

// digests gives the key and the fingerprint of a normalised request. Both are
// stored, so a change here would break the replay of every existing order.
func (r *Request) digests() (key requestKey, fingerprint int64) {
	text := append(make([]byte, 0, 256), r.Customer...)
	sum := sha256.Sum256(text)
	copy(key[:], sum[:customerBytes])
	sum = sha256.Sum256(appendFields(text[:0], r.Customer, r.Key))
	copy(key[customerBytes:], sum[:])

	text = appendFields(text[:0], r.Phone, r.Email, r.ShipName, r.ShipAddress, r.Reference)
	text = binary.AppendVarint(text, int64(r.Hold))
	lines := r.Lines
	if len(lines) > 1 {
		lines = slices.Clone(lines)
		slices.SortFunc(lines, func(a, b Line) int { return cmp.Compare(a.SKU, b.SKU) })
	}
	for _, line := range lines {
		text = binary.AppendVarint(appendFields(text, line.SKU), line.Quantity)
	}
	// An optional field is hashed only when present. No SKU is empty, so it cannot pass for a line.
	if r.ExpectedTotal != nil {
		text = binary.AppendVarint(appendFields(text, "", "expected_total"), *r.ExpectedTotal)
	}
	sum = sha256.Sum256(text)
	return key, int64(binary.BigEndian.Uint64(sum[:]))
}

func appendFields(text []byte, fields ...string) []byte {
	for _, field := range fields {
		text = append(binary.AppendUvarint(text, uint64(len(field))), field...)
	}
	return text
}
