package sheet

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
)

// The limits of a file of tracking numbers.
const (
	MaxTrackingBytes = 16 << 20
	MaxTrackingRows  = 10_000
)

const (
	colTracking column = "tracking"
	colCarrier  column = "carrier"
	colVoided   column = "voided"
)

var (
	// orderKeys may each name the order, and are tried in turn: a label tool has ids and references of its own.
	orderKeys    = []string{"orderid", "ordernumber", "orderno", "ordernr", "order", "orderreference", "reference", "referencenumber", "reference1", "ref", "number", "id"}
	trackingKeys = []string{"tracking", "trackingnumber", "trackingnumbers", "trackingno", "trackingnr", "trackingcode", "trackingid"}
)

var trackingFormat = &format{
	name:     "a list of tracking numbers",
	matches:  func(has func(...string) bool) bool { return has(orderKeys...) && has(trackingKeys...) },
	numbered: regexp.MustCompile("^(" + strings.Join(orderKeys, "|") + ")$"),
	columns: func() map[string]column {
		columns := map[string]column{
			"carrier": colCarrier, "carriername": colCarrier, "shippingcarrier": colCarrier, "courier": colCarrier, "trackingcompany": colCarrier,
			"location": colLocation, "voided": colVoided, "voidflag": colVoided, "status": colStatus,
		}
		for _, key := range trackingKeys {
			columns[key] = colTracking
		}
		return columns
	}(),
}

// A Label is a row of a file of tracking numbers.
type Label struct {
	Row                         int
	Names                       []string // any of which may be its order's id or number
	Carrier, Tracking, Location string
	Voided                      bool
}

// ReadTracking reads a file of tracking numbers. Its error is Problems if the file is at fault.
func ReadTracking(file io.Reader) (labels []Label, err error) {
	data, err := io.ReadAll(io.LimitReader(file, MaxTrackingBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxTrackingBytes {
		return nil, fileProblem("the file is larger than %d MiB: split it", MaxTrackingBytes>>20)
	}
	t, err := open(data, &headerSearch{only: trackingFormat, lacking: "order_number or order_id, and tracking"})
	if err != nil {
		return nil, err
	}
	err = t.eachRow(func(r *row) error {
		if labels = append(labels, r.label()); len(labels) > MaxTrackingRows {
			return fileProblem("the file has more than %d rows: split it", MaxTrackingRows)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(t.problems) > 0:
		return nil, Problems(t.problems.sorted())
	case !slices.ContainsFunc(labels, func(l Label) bool { return l.Tracking != "" }):
		return nil, fileProblem("no row has a tracking number")
	}
	return labels, nil
}

func (r *row) label() Label {
	l := Label{Row: r.number, Carrier: r.line(colCarrier), Tracking: r.tracking(), Location: r.line(colLocation)}
	for _, key := range orderKeys {
		if name := bareText(r.line(column(key))); name != "" {
			l.Names = append(l.Names, name)
		}
	}
	l.Voided, _ = r.flag(colVoided)
	l.Voided = l.Voided || slices.Contains([]string{"void", "voided", "refunded", "cancelled", "canceled"}, r.word(colStatus))
	for _, err := range []error{fault.CheckLine("carrier", l.Carrier, order.MaxText), fault.CheckLine("tracking", l.Tracking, order.MaxText)} {
		if err != nil {
			r.problem("%v", err)
		}
	}
	return l
}

var (
	withExponent = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$|^\d[.,]\d+[eE]\d+$`)
	// A spreadsheet keeps 15 digits of a number. With fewer zeros after them, too many true numbers would be refused.
	roundedOff = regexp.MustCompile(`^\d{15}0{3,}([.,]0+)?$`)
)

func (r *row) tracking() string {
	written := r.line(colTracking)
	number := bareText(written)
	markedAsText := number != strings.TrimSpace(r.cell(colTracking)) && strings.ContainsAny(r.cell(colTracking), "'=")
	if withExponent.MatchString(number) || roundedOff.MatchString(number) && !markedAsText {
		r.unreadable(colTracking, "%.40s is a long number whose last digits a spreadsheet has lost: "+
			"upload the label tool's file without opening it, or format the column as text and enter it again", number)
	}
	return number
}

// bareText takes off what programs put around a number to keep it text: '0042 and ="0042".
func bareText(cell string) string {
	if inner, ok := strings.CutPrefix(cell, `="`); ok {
		return strings.TrimSuffix(inner, `"`)
	}
	return strings.TrimPrefix(cell, "'")
}
