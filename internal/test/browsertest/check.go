package browsertest

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/chromedp/chromedp"
)

// readAxe gives the axe-core that scripts/install.sh installs.
var readAxe = sync.OnceValues(func() ([]byte, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(cache, "shop/axe-core-4.14.1/node_modules/axe-core/axe.min.js"))
})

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
	axe, err := readAxe()
	if err != nil {
		b.t.Fatalf("axe-core is not installed; run `scripts/install.sh test`: %v", err)
	}
	Eval[chromedp.Void](b, string(axe)+";0")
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
