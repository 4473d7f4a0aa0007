package weburl

import "testing"

func TestKindsOfAddress(t *testing.T) {
	type kinds struct{ web, https, path bool }
	for address, want := range map[string]kinds{
		"https://shop.example/a?b": {web: true, https: true},
		"http://shop.example:8080": {web: true},
		"/orders?before=1":         {path: true},
		"https://:443/pay":         {},
		"https:///pay":             {},
		"https://shop.example/%":   {},
		"ftp://shop.example":       {},
		"//shop.example":           {},
		`/\shop.example`:           {},
		"":                         {},
	} {
		_, web := Parse(address)
		if got := (kinds{web, IsHTTPS(address), IsPath(address)}); got != want {
			t.Errorf("%q is %+v, want %+v", address, got, want)
		}
	}
}
