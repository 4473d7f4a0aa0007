package order

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/pricing"
)

// An identity is the names, addresses, emails and phones that an order has had.
type identity struct {
	phrases [][]string // each in words
	phones  []string
}

func identityOf(o *Order, earlier map[int64]*Order) (who identity) {
	who.add(o.Contact)
	for _, then := range earlier {
		who.add(then.Contact)
	}
	if IsPhone(o.Customer) {
		who.add(Contact{Phone: o.Customer})
	} else if strings.ContainsFunc(o.Customer, unicode.IsLetter) { // a bare number may be in a reference by chance
		who.add(Contact{ShipName: o.Customer})
	}
	return who
}

func (who *identity) add(c Contact) {
	street, _, _ := strings.Cut(c.ShipAddress, "\n")
	for _, text := range []string{c.ShipName, c.Email, street} {
		if words := wordsOf(text); len(words) > 0 {
			who.phrases = append(who.phrases, words)
		}
	}
	if c.Phone != "" {
		who.phones = append(who.phones, c.Phone)
	}
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

const (
	// localDigits are the last of a phone's, which it has however it is written.
	localDigits = 7
	// distinctBytes make a phrase too long to be inside another word by chance. Two Chinese characters have as many.
	distinctBytes = 6
)

// typePrefix finds how the id of an online payment or refund, such as pi_3Nx0aB2eZv, begins. That is no word, though it may spell a buyer's name.
var typePrefix = regexp.MustCompile(`^(pi|re)_([0-9A-Za-z]{10,})$`)

// without gives text, or nothing if it names the buyer. The words may be in any order, as banks put a name.
func (who *identity) without(text string) string {
	words := wordsOf(typePrefix.ReplaceAllString(text, "$1$2"))
	joined := strings.Join(words, "")
	hasPhrase := slices.ContainsFunc(who.phrases, func(phrase []string) bool {
		whole := strings.Join(phrase, "")
		unspaced := len(whole) >= distinctBytes && strings.Contains(joined, whole)
		return unspaced || !slices.ContainsFunc(phrase, func(word string) bool { return !slices.Contains(words, word) })
	})
	if hasPhrase || slices.ContainsFunc(who.phones, func(p string) bool { return strings.Contains(joined, p[max(1, len(p)-localDigits):]) }) {
		return ""
	}
	return text
}

// removeFromContent keeps the country, on which the tax depends.
func (who *identity) removeFromContent(o *Order) {
	country := Address{Country: o.Address.Country}
	o.Contact, o.Metadata, o.Reference = Contact{Address: country, ShipAddress: country.String()}, nil, who.without(o.Reference)
	o.Charges = list.Map(o.Charges, func(c pricing.Charge) pricing.Charge {
		c.Name = who.without(c.Name)
		return c
	})
}

func (who *identity) removeFromHistory(o *Order) {
	shipment := func(s Shipment) Shipment {
		s.Carrier, s.Tracking = who.without(s.Carrier), "" // the carrier shows the address to whoever has the number
		return s
	}
	refund := func(r RefundRecord) RefundRecord {
		r.Reference, r.Reason = who.without(r.Reference), ""
		return r
	}
	o.Shipments, o.Refunds = list.Map(o.Shipments, shipment), list.Map(o.Refunds, refund)
	o.Payments = list.Map(o.Payments, func(p Payment) Payment {
		p.Reference = who.without(p.Reference)
		return p
	})
	o.Events = list.Map(o.Events, func(e Event) Event {
		if e.Reference, e.key = who.without(e.Reference), who.without(e.key); e.Shipment != nil {
			e.Shipment = new(shipment(*e.Shipment))
		}
		if e.Refund != nil {
			e.Refund = new(refund(*e.Refund))
		}
		return e
	})
}
