package browsertest

import (
	_ "embed"
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp"
)

// axe-core 4.14.1, by Deque Systems, unchanged from npm. Its licences lie next to it.
//
//go:embed testdata/axe-core/axe.min.js
var axe string

// Check fails the test if the open page scrolls sideways or axe-core has a
// serious or critical finding on it, and takes its Screenshot. axe-core needs
// JavaScript, so after DisableScript that part is left out.
func (b *Browser) Check(name string) {
	b.t.Helper()
	b.Screenshot(name)
	if over := Eval[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); over > 0 {
		b.t.Errorf("%s is %d px wider than the window", name, over)
	}
	if b.scriptOff {
		return
	}
	Eval[chromedp.Void](b, axe+";0")
	findings := Eval[[]string](b, `axe.run(document, {preload: false, resultTypes: ["violations"]}).then(result => result.violations
		.filter(rule => ["serious", "critical"].includes(rule.impact))
		.flatMap(rule => rule.nodes.map(node => rule.id + " at " + node.target + ": " + node.failureSummary)))`)
	for _, finding := range findings {
		b.t.Errorf("%s: axe-core: %s", name, finding)
	}
}

// Screenshot saves the whole page as name.png in the folder SHOP_SCREENSHOTS, if that is set.
func (b *Browser) Screenshot(name string) {
	b.t.Helper()
	folder := os.Getenv("SHOP_SCREENSHOTS")
	if folder == "" {
		return
	}
	Eval[chromedp.Void](b, `scrollTo(0, 0); for (const picture of document.images) picture.loading = "eager"`)
	b.WaitFor("[...document.images].every(picture => picture.complete)")
	picture := Run(b, "take a screenshot", chromedp.FullScreenshot(100))
	if err := os.MkdirAll(folder, 0o755); err != nil {
		b.t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o644); err != nil {
		b.t.Fatal(err)
	}
}
