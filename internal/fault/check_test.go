package fault_test

import (
	"strings"
	"testing"

	"github.com/shop/shop/internal/fault"
)

func TestAnEmailAddressIsMeasuredInBytes(t *testing.T) {
	const domain = "@example.com"
	for _, letter := range []string{"e", "é"} {
		longest := strings.Repeat(letter, (fault.MaxEmail-len(domain))/len(letter)) + domain
		if err := fault.CheckEmail("email", longest); err != nil {
			t.Errorf("%d bytes: %v", len(longest), err)
		}
		if err := fault.CheckEmail("email", "x"+longest); err == nil || !strings.Contains(err.Error(), "at most 254 characters, not 255") {
			t.Errorf("255 bytes with %s: %v", letter, err)
		}
	}
}
