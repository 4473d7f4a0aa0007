package browsertest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/chromedp/chromedp"
)

// Open loads a path of the site, or a full URL, and gives the status.
func (b *Browser) Open(path string) int {
	b.t.Helper()
	if strings.HasPrefix(path, "/") {
		path = b.base + path
	}
	return b.load("open "+path, chromedp.Navigate(path))
}

// Press clicks the link or button with that text or aria-label, waits for the page it leads to, and gives the status.
func (b *Browser) Press(label string) int {
	b.t.Helper()
	return b.load("press "+label, b.clickOn(fmt.Sprintf(`[...document.querySelectorAll("a, button")].find(e =>
		e.checkVisibility() && [e.innerText.trim(), e.ariaLabel].includes(%s))`, quote(label))))
}

// Follow is Press for the element that a CSS selector finds.
func (b *Browser) Follow(selector string) int {
	b.t.Helper()
	return b.load("follow "+selector, b.clickOn(element(selector)))
}

// Click clicks an element that leads to no other page.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	Run(b, "click "+selector, b.clickOn(element(selector)))
}

// DoubleClick is Follow with two clicks in a row. It gives no status, as the second click may abort the first one's request.
func (b *Browser) DoubleClick(selector string) {
	b.t.Helper()
	click := b.clickOn(element(selector))
	Eval[bool](b, "document.left = true")
	Run(b, "double-click "+selector, chromedp.Steps(click, click))
	b.WaitFor("!document.left")
}

// Fill sets the value of an input, a textarea or a select.
func (b *Browser) Fill(selector, value string) {
	b.t.Helper()
	b.WaitFor(element(selector))
	Eval[chromedp.Void](b, fmt.Sprintf(`{
		const e = %s;
		e.value = %s;
		for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, {bubbles: true}));
	}`, element(selector), quote(value)))
}

// Upload picks a file for a file input.
func (b *Browser) Upload(selector, file string) {
	b.t.Helper()
	Run(b, "upload to "+selector, chromedp.SetUploadFiles(chromedp.CSS(selector), []string{file}))
}

// Text gives what an element shows.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	b.WaitFor(element(selector))
	return Eval[string](b, element(selector)+".innerText.trim()")
}

// Count gives the number of elements that a selector finds now.
func (b *Browser) Count(selector string) int {
	b.t.Helper()
	return Eval[int](b, "document.querySelectorAll("+quote(selector)+").length")
}

// Path gives the path and query of the page that is open.
func (b *Browser) Path() string {
	b.t.Helper()
	return Eval[string](b, "location.pathname + location.search")
}

// See waits until the page shows text.
func (b *Browser) See(text string) {
	b.t.Helper()
	b.WaitFor("document.body.innerText.includes(" + quote(text) + ")")
}

// WaitFor waits until a JavaScript expression is truthy, even across a reload.
func (b *Browser) WaitFor(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(stepTimeout); ; time.Sleep(30 * time.Millisecond) {
		done, err := try(b, chromedp.Evaluate[bool](`document.readyState == "complete" && Boolean(`+expression+")"))
		if done {
			return
		}
		if time.Now().After(deadline) {
			b.fail("gave up waiting for %s (last error: %v)", expression, err)
		}
	}
}

// Eval gives the value of a JavaScript expression or promise. It works on pages with JavaScript off too.
func Eval[T any](b *Browser, expression string) T {
	b.t.Helper()
	return Run(b, fmt.Sprintf("evaluate %.200s", expression), chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

func (b *Browser) load(what string, step chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, step)
	if err != nil {
		b.fail("%s: %v", what, err)
	}
	return int(response.Status)
}

// clickOn aims the mouse, so that an element under another one is missed as a visitor would miss it.
func (b *Browser) clickOn(element string) chromedp.Action[chromedp.Void] {
	b.t.Helper()
	b.WaitFor(element)
	middle := Eval[[]float64](b, `(e => {
		e.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
		const box = e.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+element+")")
	return chromedp.MouseClickXY(middle[0], middle[1])
}

func element(selector string) string { return "document.querySelector(" + quote(selector) + ")" }

func quote(text string) string {
	quoted, _ := json.Marshal(text, jsontext.AllowInvalidUTF8(true)) // a string always encodes
	return string(quoted)
}
