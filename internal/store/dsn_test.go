package store

import (
	"strings"
	"testing"
)

func TestParseDSN(t *testing.T) {
	for dsn, want := range map[string]string{
		"me:p@ss@tcp(db)/shop":                      "me:p@ss@tcp(db:3306)/shop",
		"me@tcp(a:1, b,[::1]:3)/shop?tls=true":      "me@tcp(a:1,b:3306,[::1]:3)/shop?tls=true",
		"root@unix(/run/a,b/mysql.sock)/shop":       "root@unix(/run/a,b/mysql.sock)/shop",
		"mysql://me:p%40ss%2F@db/shop":              "me:p@ss/@tcp(db:3306)/shop",
		"mysql://me@a:1,b:2/shop?tls=skip-verify":   "me@tcp(a:1,b:2)/shop?tls=skip-verify",
		"me:a/b?c@tcp(db)/shop":                     "me:a/b?c@tcp(db:3306)/shop",
		"me:a/b?c@tcp(db)/shop?sslmode=require":     "me:a/b?c@tcp(db:3306)/shop?ssl-mode=REQUIRED",
		"me:a/b?c@/shop?tls=true":                   "me:a/b?c@tcp(127.0.0.1:3306)/shop?tls=true",
		"me:a\nb?c@tcp(a,b)/shop?tls=true":          "me:a\nb?c@tcp(a:3306,b:3306)/shop?tls=true",
		"me:a/b?c@/shop":                            "me:a/b?c@tcp(127.0.0.1:3306)/shop",
		"mysql://me@[::1]/shop?time_zone=%27a/b%27": "me@tcp([::1]:3306)/shop?time_zone=%27a%2Fb%27",
	} {
		source, err := parseDSN(dsn)
		if err != nil || source.dsn() != want {
			t.Errorf("%s: got %v, want %s", dsn, err, want)
		}
	}
}

func TestNoParameterIsPassedOver(t *testing.T) {
	for params, want := range map[string]string{
		"requireTLS=true":                  "parameter requireTLS, which shop does not know",
		"strict=true":                      "parameter strict",
		"unique_checks=0":                  "parameter unique_checks",
		"tls":                              "has no value",
		"ssl-ca=":                          "has no value",
		"ssl-mode=yes":                     "must be DISABLED",
		"ssl-mode=REQUIRED;tls=true":       "must be DISABLED",
		"ssl-mode=REQUIRED&tls=false":      "contradicts",
		"ssl-mode=VERIFY_CA":               "needs ssl-ca",
		"ssl-mode=PREFERRED&ssl-ca=ca.pem": "would protect nothing",
		"ssl-ca=/no/such.pem":              "no such file",
	} {
		for _, dsn := range []string{"mysql://me@db/shop?", "me@tcp(db)/shop?"} {
			if _, err := parseDSN(dsn + params); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s%s: got %v, want %q", dsn, params, err, want)
			}
		}
	}
}
