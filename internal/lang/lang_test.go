package lang_test

import (
	"errors"
	"html/template"
	"testing"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
)

func TestEachLanguageWritesInItsOwnWay(t *testing.T) {
	moment := time.Date(2027, 3, 4, 18, 5, 0, 0, time.FixedZone("", 3600))
	type write func(*lang.Language) string
	for _, c := range []struct {
		write      write
		en, de, zh string
	}{
		{func(l *lang.Language) string { return l.Money("EUR", 123450) }, "€1,234.50", "1.234,50\u00a0€", "€1,234.50"},
		{func(l *lang.Language) string { return l.Money("CNY", -5) }, "-CN¥0.05", "-0,05\u00a0CN¥", "-¥0.05"},
		{func(l *lang.Language) string { return l.Money("JPY", 1200) }, "¥1,200", "1.200\u00a0¥", "JP¥1,200"},
		{func(l *lang.Language) string { return l.Money("IQD", 1500) }, "IQD\u00a01.500", "1,500\u00a0IQD", "IQD\u00a01.500"},
		{func(l *lang.Language) string { return l.Money("DEM", 150) }, "DEM\u00a01.50", "1,50\u00a0DEM", "DEM\u00a01.50"},
		{func(l *lang.Language) string { return l.Text("product.in_stock", "stock", 12000) }, "12000 in stock", "12.000 auf Lager", "库存 12,000 件"},
		{func(l *lang.Language) string { return l.Time(moment) }, "4 Mar 2027, 17:05 UTC", "04.03.2027, 17:05 UTC", "2027年3月4日 17:05 UTC"},
		{func(l *lang.Language) string { return l.Duration(time.Hour) }, "1 hour", "1 Stunde", "1 小时"},
		{func(l *lang.Language) string { return l.Duration(50 * time.Hour) }, "2 days", "2 Tage", "2 天"},
		{func(l *lang.Language) string { return l.Duration(-time.Hour) }, "0 seconds", "0 Sekunden", "0 秒"},
		{func(l *lang.Language) string { return l.Country("AT") }, "Austria", "Österreich", "奥地利"},
		{func(l *lang.Language) string { return l.Country("??") }, "??", "??", "??"},
		{explain(fault.CheckName("name", "", 9)), "Name is required.", "Der Name fehlt.", "请填写姓名。"},
		{
			explain(fault.CheckName("other", "", 9)), "Other is required.",
			lang.Get("de").Text("problem.other"), lang.Get("zh").Text("problem.other"),
		},
	} {
		for code, want := range map[string]string{"en": c.en, "de": c.de, "zh": c.zh} {
			if got := c.write(lang.Get(code)); got != want {
				t.Errorf("%s: got %q, want %q", code, got, want)
			}
		}
	}
}

func explain(err error) func(*lang.Language) string {
	refusal, _ := errors.AsType[*fault.Error](err)
	return func(l *lang.Language) string { return l.Explain(refusal) }
}

func TestValuesStayText(t *testing.T) {
	l := lang.Get("en")
	args := []any{"phone", `<b>{link}{{.}}"`, "link", lang.NewElement("a", "href", `/?a="&b`)}
	if got, want := l.HTML("inbox.to", args...), template.HTML(`To <a href="/?a=&#34;&amp;b">&lt;b&gt;{link}{{.}}&#34;</a>`); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := l.Text("inbox.to", args...), `To <b>{link}{{.}}"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := l.HTML("inbox.to", "phone", "1", "link", lang.NewElement("a", "href", "javascript:x")); got != "To <a>1</a>" {
		t.Errorf("a script's address gave %s", got)
	}
}
