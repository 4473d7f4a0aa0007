package order

import (
	"context"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// An order's number is four digits of its id's time and the id's last six, which are random.
// The four name half a minute within 407 days, so a number is found by a short scan of the
// primary key, and needs no index of its own. It leaves 60 bits of the id unknown.
const (
	numberTimeFrom, numberTimeTo = 2, 6
	numberRandomDigits           = 6
	numberLength                 = numberTimeTo - numberTimeFrom + numberRandomDigits
)

// Number gives the short number of the order with that id, such as 7K3QX-9FM2A.
func Number(id string) string {
	if len(id) != idLength {
		return id
	}
	digits := id[numberTimeFrom:numberTimeTo] + id[idLength-numberRandomDigits:]
	return digits[:numberLength/2] + "-" + digits[numberLength/2:]
}

// Number is the order's short number, for people to read out or type. Two orders have the same one very rarely.
func (o *Order) Number() string { return Number(o.ID) }

// numberSpellings undoes what people and banks make of a number. The alphabet has no I, L or O.
var numberSpellings = strings.NewReplacer("I", "1", "L", "1", "O", "0")

// ByNumber finds the orders with a number, however it is typed. For other text it finds none.
func (s *Service) ByNumber(ctx context.Context, text string) ([]Order, error) {
	groups := strings.FieldsFunc(width.Fold.String(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) })
	digits := numberSpellings.Replace(strings.ToUpper(strings.Join(groups, "")))
	if len(digits) != numberLength || strings.Trim(digits, idAlphabet) != "" {
		return nil, nil
	}
	moment, random := digits[:numberLength-numberRandomDigits], digits[numberLength-numberRandomDigits:]
	var ranges []dbgen.OrderIDsLikeParams
	// Steps of a year meet every value of the id's first digits, each of which lasts 407 days.
	for year := 2020; year <= time.Now().Year()+2; year++ {
		first := FirstID(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC))[:numberTimeFrom] + moment
		ranges = append(ranges, dbgen.OrderIDsLikeParams{FirstID: first, BeforeID: first + afterEveryID, Pattern: "%" + random})
	}
	ids, err := store.ReadAny(ctx, s.db.Conn(), (*dbgen.Queries).OrderIDsLike, ranges)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return s.GetSeveral(ctx, ids)
}
