// Package weburl checks the addresses that people give to the shop.
package weburl

import (
	"net/url"
	"strings"
)

// Parse reads an http or https address that names a host.
func Parse(address string) (u *url.URL, ok bool) {
	u, err := url.Parse(address)
	return u, err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// IsHTTPS reports whether address is an https address that names a host.
func IsHTTPS(address string) bool {
	u, ok := Parse(address)
	return ok && u.Scheme == "https"
}

// IsPath reports whether a browser would stay on this site for address. It takes //host and /\host for another site.
func IsPath(address string) bool {
	return strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "//") && !strings.Contains(address, `\`)
}
