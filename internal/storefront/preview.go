package storefront

import (
	"strings"

	"github.com/shop/shop/internal/catalog"
)

// A preview is what a chat or a social network shows for a link to a page. Its addresses are absolute, or empty.
type preview struct{ Title, Description, URL, Picture string }

func (s *Storefront) preview(title, description, path, picture string) preview {
	const maxDescription = 200
	short := []rune(strings.Join(strings.Fields(description[:min(len(description), 8*maxDescription)]), " "))
	if len(short) > maxDescription {
		short = append(short[:maxDescription-1], '…')
	}
	return preview{title, string(short), s.absolute(path), s.absolute(catalog.SizedPicture(picture, "large"))}
}

// absolute does not fall back on the request's Host, which the visitor chooses.
func (s *Storefront) absolute(address string) string {
	switch {
	case !strings.HasPrefix(address, "/"):
		return address
	case s.PublicURL == "":
		return ""
	default:
		return s.PublicURL + address
	}
}
