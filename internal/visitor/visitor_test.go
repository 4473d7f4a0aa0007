package visitor

import (
	"slices"
	"testing"
)

func TestNetworks(t *testing.T) {
	for address, want := range map[string][]Network{
		"":                    nil,
		"192.0.2.7":           {{"address:192.0.2.7", 1}},
		"::ffff:192.0.2.7":    {{"address:192.0.2.7", 1}},
		"2001:db8:1:2ff::9":   {{"address:2001:db8:1:200::/56", 1}, {"address:2001:db8:1::/48", 10}},
		"fe80::1%eth0":        {{"address:fe80::/56", 1}, {"address:fe80::/48", 10}},
		"a proxy's own label": {{"address:a proxy's own label", 1}},
	} {
		if got := Networks(address); !slices.Equal(got, want) {
			t.Errorf("Networks(%q) = %v, want %v", address, got, want)
		}
	}
}
