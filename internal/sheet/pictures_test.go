package sheet_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestEveryFormatBringsSeveralPictures(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	want := func(s shop, sku, pictures string) {
		t.Helper()
		if got := strings.Join(s.get(sku).Pictures(), " "); got != pictures {
			t.Errorf("%s has %q, want %q", sku, got, pictures)
		}
	}
	var shopify strings.Builder
	shopify.WriteString("Handle,Title,Option1 Value,Variant SKU,Variant Price,Image Src,Image Position,Variant Image\n" +
		"tee,Tee,S,S,1,/c,3,\ntee,,M,M,1,/a,1,/b\ntee,,,,,/b,2,\ntee,,,,,http://old.example/d,4,\nmany,Many,,MANY,1,,,\n")
	for i := range 25 {
		fmt.Fprintf(&shopify, "many,,,,,/%d,,\n", i)
	}
	wantNotes(t, s.load(shopify.String(), keep).Notes, "picture is left out", "picture is left out", "after the first 20")
	wantNotes(t, s.load(shopify.String(), keep).Changes)
	want(s, "S", "/a /b /c")
	want(s, "M", "/b /a /c")

	s.load("ID,Type,SKU,Name,Regular price,Parent,Images\n"+`1,variable,P,p,,,"/a, /b\,c"`+"\n2,variation,V,v,1,P,/v\n", keep)
	want(s, "V", "/v /a /b,c")

	exported, other := s.export(), newShop(t)
	other.load(exported, keep)
	want(other, "M", "/b /a /c")
	s.load("sku,more_pictures\nM,\"/x\r\n /y\"\nS,\n", keep)
	wantNotes(t, s.load(exported, keep).Changes)
	want(s, "M", "/b /x /y")
	want(s, "S", "/a /b /c")
}
