package storefront

import "testing"

func TestParagraphsLinkAddressesAndKeepAllElseText(t *testing.T) {
	for text, want := range map[string]string{
		"a\nb\n \n\nc":                         "a\nb</p>\n<p class=\"lines\">c",
		"(See https://a.example/b?c=1&d=2).":   `(See <a href="https://a.example/b?c=1&amp;d=2">https://a.example/b?c=1&amp;d=2</a>).`,
		"https://a.example/Größe_(EU), or":     `<a href="https://a.example/Größe_(EU)">https://a.example/Größe_(EU)</a>, or`,
		"请访问https://a.example/b了解。":            `请访问<a href="https://a.example/b">https://a.example/b</a>了解。`,
		"Write to hi@a.example.":               `Write to <a href="mailto:hi@a.example">hi@a.example</a>.`,
		`<b>https://a.example/"x javascript:y`: `&lt;b&gt;<a href="https://a.example/">https://a.example/</a>&#34;x javascript:y`,
	} {
		if got := string(paragraphs(text)); got != `<p class="lines">`+want+"</p>\n" {
			t.Errorf("%q gave %s", text, got)
		}
	}
}
