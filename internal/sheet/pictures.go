package sheet

import (
	"cmp"
	"slices"

	"github.com/shop/shop/internal/catalog"
)

// A gallery is the pictures that another program's file gives a product, and with it each of its variants.
type gallery struct {
	pictures []placedPicture // in order, and no more than a product can have
	overflow bool
}

type placedPicture struct {
	address  string
	position int64
}

// addPicture puts a picture after those with the same position or a lower one. The first becomes the entry's own.
func (e *entry) addPicture(address string, position int64) {
	g := &e.gallery
	if address == "" || slices.ContainsFunc(g.pictures, func(p placedPicture) bool { return p.address == address }) {
		return
	}
	g.pictures = append(g.pictures, placedPicture{address, position})
	slices.SortStableFunc(g.pictures, func(a, b placedPicture) int { return cmp.Compare(a.position, b.position) })
	if len(g.pictures) > catalog.MaxPictures {
		g.pictures, g.overflow = g.pictures[:catalog.MaxPictures], true
	}
	e.setPicture(g.pictures[0].address)
}

// settlePictures puts the gallery after the entry's own picture. Another program's http:// link does not stop the whole import.
func (e *entry) settlePictures() {
	addresses := []string{e.Picture}
	for _, p := range e.gallery.pictures {
		if p.address != e.Picture {
			addresses = append(addresses, p.address)
		}
	}
	var refusal error
	addresses = slices.DeleteFunc(addresses, func(address string) bool {
		err := catalog.CheckPictures("picture", address)
		refusal = cmp.Or(refusal, err)
		return err != nil
	})
	if refusal != nil {
		e.note("its picture is left out: the %v", refusal)
	}
	if e.gallery.overflow || len(addresses) > catalog.MaxPictures {
		e.note("its pictures after the first %d are left out", catalog.MaxPictures)
	}
	e.SetPictures(addresses[:min(len(addresses), catalog.MaxPictures)])
	if e.Picture == "" {
		e.given &^= fieldPicture
	}
	if e.MorePictures != "" {
		e.given |= fieldMorePictures
	}
}
