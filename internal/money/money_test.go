package money_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shop/shop/internal/money"
)

func TestParseCurrency(t *testing.T) {
	if got, err := money.ParseCurrency(" eur "); got != "EUR" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, code := range []string{"", "$", "XXX", "ABC", "euro"} {
		if got, err := money.ParseCurrency(code); err == nil {
			t.Errorf("%q was taken as %q", code, got)
		}
	}
}

func TestFormatAndDecimal(t *testing.T) {
	for _, c := range []struct {
		currency        money.Currency
		minor           int64
		format, decimal string
	}{
		{"USD", 0, "$0.00", "0.00"},
		{"USD", 50, "$0.50", "0.50"},
		{"USD", -5, "-$0.05", "-0.05"},
		{"EUR", 99999, "€999.99", "999.99"},
		{"GBP", 123456789, "£1,234,567.89", "1234567.89"},
		{"CAD", 100, "CA$1.00", "1.00"},
		{"CHF", 100, "CHF\u00a01.00", "1.00"},
		{"KRW", 0, "₩0", "0"},
		{"KRW", 1234, "₩1,234", "1234"},
		{"KWD", 1234, "KWD\u00a01.234", "1.234"},
		{"USD", math.MinInt64, "-$92,233,720,368,547,758.08", "-92233720368547758.08"},
	} {
		if f, d := c.currency.Format(c.minor), c.currency.Decimal(c.minor); f != c.format || d != c.decimal {
			t.Errorf("%s %d: got %q and %q, want %q and %q", c.currency, c.minor, f, d, c.format, c.decimal)
		}
	}
}

func TestParseReadsWhatPeopleType(t *testing.T) {
	for currency, cases := range map[money.Currency]map[string]int64{
		"USD": {
			"12": 1200, " 12.5 ": 1250, "12,50": 1250, "$.50": 50, "12.": 1200, "0.500": 50, "12.5000": 1250,
			"$1,234.50": 123450, "US$ 5": 500, "$5 usd": 500, "1,234,567": 123456700, "1234.500": 123450, "007": 700,
		},
		"EUR": {"1.234,50 €": 123450, "1\u202f234,5\u00a0€": 123450, "1 234": 123400, "12,- €": 1200, "EUR12": 1200},
		"CHF": {"CHF 1'234.-": 123400, "1’234.50": 123450},
		"DKK": {"kr.50": 5000, "50 kr.": 5000},
		"INR": {"₹12,34,567.50": 123456750},
		"JPY": {"¥1,234": 1234, "￥１２３": 123, "1234.00": 1234},
		"KWD": {"1.234": 1234, "1,5": 1500},
	} {
		for text, want := range cases {
			if got, err := currency.Parse(text); got != want || err != nil {
				t.Errorf("%s %q: got %d, %v; want %d", currency, text, got, err, want)
			}
		}
	}
}

func TestParseSaysWhyItRefuses(t *testing.T) {
	for why, texts := range map[string][]string{
		"two ways":             {"1.234", "1,234", "$12.500"},
		"not an amount in USD": {"€5", "5 EUR", "CA$5", "5k", "5%"},
		"negative":             {"-5", "$-5", "(5.00)", "5-", "−5"},
		"more than 2 decimals": {"0.125", "1234.567", "1,234.567"},
		"not a number":         {"", "free", "1e3", "1.2.3", "1,23,4", "12 50", "1,234,56", "5-10", "1..2"},
		"too large":            {"92233720368547758.08"},
	} {
		for _, text := range texts {
			if got, err := money.Currency("USD").Parse(text); err == nil || !strings.Contains(err.Error(), why) {
				t.Errorf("%q: got %d, %v; want %q", text, got, err, why)
			}
		}
	}
}

func TestParseUndoesFormatAndDecimal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []money.Currency{"USD", "EUR", "JPY", "KWD", "CHF", "BRL", "XOF"} {
		for range 2000 {
			minor := random.Int64() >> random.IntN(63)
			for _, text := range []string{c.Format(minor), c.Decimal(minor)} {
				if got, err := c.Parse(text); got != minor || err != nil {
					t.Fatalf("%s %q: got %d, %v; want %d", c, text, got, err, minor)
				}
			}
		}
	}
}

func TestParseWhole(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, " 12 ": 12, "12.0": 12, "12,00": 12, "1 200": 1200, "1,200,000": 1200000, "１２": 12} {
		if got, err := money.ParseWhole(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
	for text, why := range map[string]string{"5.000": "two ways", "5,000": "two ways", "1.5": "whole number", "3 kg": "not a number", "": "not a number"} {
		if got, err := money.ParseWhole(text); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%q: got %d, %v; want %q", text, got, err, why)
		}
	}
}
