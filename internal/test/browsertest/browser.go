// Package browsertest drives a real Chromium for the tests of pages.
//
// SHOP_CHROME names the browser when it is not on PATH. With SHOP_SCREENSHOTS
// set to a folder, Screenshot and Check leave their pictures there.
package browsertest

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// stepTimeout only ends a step that would hang. It says nothing about speed.
const stepTimeout = 90 * time.Second

// A Browser is one visitor: a tab with cookies of its own. A step that fails ends the test.
type Browser struct {
	t         testing.TB
	ctx       context.Context
	base      string
	scriptOff bool

	mu         sync.Mutex
	complaints []string
}

// New starts a desktop-sized browser for the site at baseURL. The test fails
// if a script throws or logs an error, the Content-Security-Policy blocks
// anything, or a file under /static/ does not load.
func New(t testing.TB, baseURL string) *Browser {
	t.Helper()
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(find(t)),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("hide-scrollbars", true),
		// Pages may name pictures elsewhere, and a test never leaves the machine.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root, Chromium starts no other way
	)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	b := &Browser{t: t, ctx: ctx, base: baseURL}
	t.Cleanup(func() {
		closeTab()
		stop()
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, complaint := range b.complaints {
			t.Errorf("browser console: %s", complaint)
		}
	})
	if err := chromedp.Listen(ctx, b.listen); err != nil {
		t.Fatalf("start the browser: %v", err)
	}
	b.Desktop()
	return b
}

func find(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("SHOP_CHROME"); path != "" {
		return path
	}
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("no browser found: install Chromium, or name one in SHOP_CHROME")
	return ""
}

func (b *Browser) listen(event any) {
	var complaint string
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		complaint = e.ExceptionDetails.Text
		if thrown := e.ExceptionDetails.Exception; thrown != nil {
			complaint += " " + thrown.Description
		}
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" {
			complaint = "console.error"
			for _, arg := range e.Args {
				complaint += " " + cmp.Or(arg.Description, string(arg.Value))
			}
		}
	case *log.EventEntryAdded:
		// A refusal's status is logged as a network error too, and tests ask for those.
		if e.Entry.Level == "error" && (e.Entry.Source != "network" || b.isAsset(e.Entry.URL)) {
			complaint = e.Entry.Text + " " + e.Entry.URL
		}
	}
	if complaint != "" {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.complaints = append(b.complaints, complaint)
	}
}

func (b *Browser) isAsset(url string) bool { return strings.HasPrefix(url, b.base+"/static/") }

// Desktop gives the window the size of a laptop's.
func (b *Browser) Desktop() {
	b.t.Helper()
	Run(b, "resize", chromedp.EmulateViewport(1280, 800))
}

// Phone gives the window the size of a small phone's.
func (b *Browser) Phone() {
	b.t.Helper()
	Run(b, "resize", chromedp.EmulateViewport(375, 740))
}

// Paper styles pages as they are printed.
func (b *Browser) Paper() {
	b.t.Helper()
	Run(b, "resize", chromedp.EmulateViewport(720, 1000))
	Run(b, "use the styles for print", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"})
		return err
	}))
}

// DisableScript turns JavaScript off for the pages that load from now on.
func (b *Browser) DisableScript() {
	b.t.Helper()
	b.scriptOff = true
	Run(b, "turn JavaScript off", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
		return err
	}))
}

// Run takes any chromedp step. A failure is reported as what.
func Run[T any](b *Browser, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	value, err := try(b, action)
	if err != nil {
		b.fail("%s: %v", what, err)
	}
	return value
}

func try[T any](b *Browser, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// fail ends the test, and says what the visitor was looking at.
func (b *Browser) fail(format string, args ...any) {
	b.t.Helper()
	seen, _ := try(b, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
	b.t.Fatalf(format+"\nat %s", append(args, seen)...)
}
