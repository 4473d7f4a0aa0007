package pricing

import (
	"math/big"
	"testing"
)

func FuzzPercent(f *testing.F) {
	for _, text := range []string{"19", "8.875", "0", "100.0000", "100.0001", "7,5", "010"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rate, err := ParsePercent(text)
		if err != nil {
			return
		}
		exact, ok := new(big.Rat).SetString(text)
		if !ok || exact.Cmp(big.NewRat(int64(rate), onePercent)) != 0 || rate < 0 || rate > hundredPercent {
			t.Fatalf("%q gives %d millionths", text, int64(rate))
		}
		if back, err := ParsePercent(rate.String()); err != nil || back != rate {
			t.Fatalf("%q is written %q, and read as %v, %v", text, rate, back, err)
		}
	})
}
