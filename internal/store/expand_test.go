package store

import "testing"

func TestExpandChecksItsMarkers(t *testing.T) {
	for query, want := range map[string]string{
		"VALUES /*repeat*/ (?, f(?)) /*end*/ ON x": "VALUES (?, f(?)),(?, f(?)) ON x",
		"VALUES (?)":                                           "",
		"VALUES /*repeat*/ (?)":                                "",
		"VALUES /*repeat*/ (?) /*end*/ ON x = ?":               "",
		"? VALUES /*repeat*/ (?) /*end*/":                      "",
		"VALUES /*repeat*/ (?) /*end*/ /*repeat*/ (1) /*end*/": "",
	} {
		if got, err := expand(query, ",", 2); got != want || (err == nil) != (want != "") {
			t.Errorf("%s gives %q, %v", query, got, err)
		}
	}
}
