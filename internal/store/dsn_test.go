package store

import "testing"

func TestParseDSN(t *testing.T) {
	for dsn, want := range map[string]string{
		"me:p@ss@tcp(db)/shop":                      "me:p@ss@tcp(db:3306)/shop",
		"me@tcp(a:1, b,[::1]:3)/shop?tls=true":      "me@tcp(a:1,b:3306,[::1]:3)/shop?tls=true",
		"root@unix(/run/a,b/mysql.sock)/shop":       "root@unix(/run/a,b/mysql.sock)/shop",
		"mysql://me:p%40ss%2F@db/shop":              "me:p@ss/@tcp(db:3306)/shop",
		"mysql://me@a:1,b:2/shop?tls=skip-verify":   "me@tcp(a:1,b:2)/shop?tls=skip-verify",
		"mysql://me@[::1]/shop?time_zone=%27a/b%27": "me@tcp([::1]:3306)/shop?time_zone=%27a%2Fb%27",
	} {
		source, err := parseDSN(dsn)
		if err != nil || source.dsn() != want {
			t.Errorf("%s: got %v, want %s", dsn, err, want)
		}
	}
}
