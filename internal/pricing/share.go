package pricing

import (
	"cmp"
	"math/bits"
	"slices"
)

// Share gives the part of total that falls on n of so many units, after k of them
// have had theirs. However the units are taken, their shares add up to total.
func Share(total, units, k, n int64) int64 {
	upTo, _ := mulDiv(total, k+n, units)
	before, _ := mulDiv(total, k, units)
	return upTo - before
}

// mulDiv divides a*b, which may need 128 bits, by c. None is negative, and the quotient must fit.
func mulDiv(a, b, c int64) (quotient, remainder int64) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	q, r := bits.Div64(high, low, uint64(c))
	return int64(q), int64(r)
}

// spread divides amount by weights, of which some must be positive. What
// rounding down leaves over goes to the largest remainders, the first among equals.
func spread(amount int64, weights []int64) []int64 {
	shares := make([]int64, len(weights))
	if amount == 0 {
		return shares
	}
	sign, size := int64(cmp.Compare(amount, 0)), max(amount, -amount)
	var whole int64
	for _, weight := range weights {
		whole += weight
	}
	remainders, byRemainder, left := make([]int64, len(weights)), make([]int, len(weights)), size
	for i, weight := range weights {
		shares[i], remainders[i] = mulDiv(size, weight, whole)
		byRemainder[i], left, shares[i] = i, left-shares[i], sign*shares[i]
	}
	slices.SortStableFunc(byRemainder, func(a, b int) int { return cmp.Compare(remainders[b], remainders[a]) })
	for _, i := range byRemainder[:left] {
		shares[i] += sign
	}
	return shares
}
