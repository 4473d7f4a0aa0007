package catalog

import (
	"net/url"
	"slices"
	"strings"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/weburl"
)

// MaxPictures is how many pictures a product may have.
const MaxPictures = 20

// Pictures lists the addresses of all pictures, starting with Picture. It is never nil.
func (d Details) Pictures() []string {
	pictures := []string{}
	if d.Picture != "" {
		pictures = append(pictures, d.Picture)
	}
	for line := range strings.Lines(d.MorePictures) {
		if address := strings.TrimSpace(line); address != "" {
			pictures = append(pictures, address)
		}
	}
	return pictures
}

// SetPictures replaces all pictures. It leaves out empty addresses and repeats.
func (d *Details) SetPictures(addresses []string) {
	seen := map[string]bool{"": true}
	pictures := slices.DeleteFunc(slices.Clone(addresses), func(address string) bool {
		repeated := seen[address]
		seen[address] = true
		return repeated
	})
	d.Picture, d.MorePictures = "", ""
	if len(pictures) > 0 {
		d.Picture, d.MorePictures = pictures[0], strings.Join(pictures[1:], "\n")
	}
}

// CheckPictures refuses too many addresses, or one that pages cannot show.
func CheckPictures(field string, addresses ...string) error {
	if len(addresses) > MaxPictures {
		return fault.Invalid(field, "must make at most %d pictures in all, not %d", MaxPictures, len(addresses))
	}
	for _, address := range addresses {
		if err := fault.CheckLine(field, address, MaxPicture); err != nil {
			return err
		}
		if _, err := url.Parse(address); address != "" && (err != nil || !weburl.IsPath(address) && !weburl.IsHTTPS(address)) {
			return fault.Invalid(field, "must be an https:// URL, or a path on this site that starts with /")
		}
	}
	return nil
}
