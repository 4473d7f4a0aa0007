package store

import (
	"net/url"
	"slices"
	"testing"
)

func FuzzDSN(f *testing.F) {
	f.Add("p@ss/w?rd:(1)")
	f.Add("tcp(x)/y?z=%")
	f.Add("two\nlines?")
	f.Fuzz(func(t *testing.T, password string) {
		const hosts = "db1:3306,db2:3307"
		for _, dsn := range []string{
			"shop:" + password + "@tcp(" + hosts + ")/orders",
			"shop:" + password + "@tcp(" + hosts + ")/orders?timeout=3s",
			"mysql://" + url.UserPassword("shop", password).String() + "@" + hosts + "/orders",
		} {
			for range 2 { // the second time, as the shop writes it
				s, err := parseDSN(dsn)
				if err != nil {
					t.Fatalf("%q: %v", dsn, err)
				}
				if c := s.config; c.User != "shop" || c.Passwd != password || c.DBName != "orders" || !slices.Equal(s.hosts, []string{"db1:3306", "db2:3307"}) {
					t.Fatalf("%q gives %q, %q, %q and %q", dsn, c.User, c.Passwd, s.hosts, c.DBName)
				}
				dsn = s.dsn()
			}
		}
	})
}
