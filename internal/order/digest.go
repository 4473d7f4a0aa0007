package order

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"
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
	for _, line := range lines {
		if line.OwnPrice {
			text = binary.AppendVarint(appendFields(text, "", "price", line.SKU), line.Price)
		}
	}
	for _, c := range r.Charges {
		text = binary.AppendVarint(appendFields(text, "", "charge", string(c.Kind), c.Name), c.Amount)
	}
	if len(r.Metadata) > 0 {
		for _, name := range slices.Sorted(maps.Keys(r.Metadata)) {
			text = appendFields(text, "", "metadata", name, r.Metadata[name])
		}
	}
	if a := r.Address; a != (Address{}) {
		text = appendFields(text, "", "address", a.Line1, a.Line2, a.City, a.Region, a.Postcode, a.Country)
	}
	if r.WithRates {
		text = appendFields(text, "", "rates")
	}
	return key, fingerprintOf(text)
}

// fingerprint is the stored digest of what a change with a key asks for.
func (c *Change) fingerprint() int64 {
	text := appendFields(nil, string(c.Step), c.Location, c.Carrier, c.Tracking, c.Reason, c.Reference)
	for _, u := range c.Units {
		text = binary.AppendVarint(appendFields(text, "units", u.SKU), u.Quantity)
	}
	for _, r := range c.Returns {
		text = binary.AppendVarint(appendFields(text, "return", r.SKU, strconv.FormatBool(r.Restock), r.Location), r.Quantity)
	}
	if c.Amount != nil {
		text = binary.AppendVarint(appendFields(text, "amount"), *c.Amount)
	}
	return fingerprintOf(text)
}

func fingerprintOf(text []byte) int64 {
	sum := sha256.Sum256(text)
	return int64(binary.BigEndian.Uint64(sum[:]))
}

func appendFields(text []byte, fields ...string) []byte {
	for _, field := range fields {
		text = append(binary.AppendUvarint(text, uint64(len(field))), field...)
	}
	return text
}
