package browsertest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/shop/shop/internal/test/browsertest"
)

// recorder keeps the failures that the browser reports, which this test expects.
type recorder struct {
	testing.TB
	failures strings.Builder
}

func (r *recorder) Errorf(format string, args ...any) { fmt.Fprintf(&r.failures, format+"\n", args...) }

func site(t *testing.T, pages map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, ok := pages[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Security-Policy", "style-src 'self'")
		fmt.Fprintf(w, `<!doctype html><html lang="en"><title>Test</title><main>%s</main>`, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestFaultsOfAPageFailTheTest(t *testing.T) {
	t.Parallel()
	url := site(t, map[string]string{"/": `<input><img alt="" src="/static/gone.png" width="2000" height="9">
		<style>p {}</style><script>console.error("logged"); throw new Error("thrown")</script>`})
	seen := &recorder{}
	t.Run("visit", func(t *testing.T) {
		seen.TB = t
		b := browsertest.New(seen, url)
		b.Open("/")
		browsertest.Eval[bool](b, `Boolean(document.body.style.width = "2000px")`)
		b.Check("faulty")
	})
	for _, want := range []string{"axe-core: label", "wider than the window", "Content Security Policy", "gone.png", "logged", "thrown"} {
		if !strings.Contains(seen.failures.String(), want) {
			t.Errorf("no failure mentions %q:\n%s", want, &seen.failures)
		}
	}
}

func TestFormsWorkWithScriptOff(t *testing.T) {
	t.Parallel()
	b := browsertest.New(t, site(t, map[string]string{
		"/": `<form action="/gone"><input name="q"><button>Go</button></form><script>document.body.remove()</script>`,
	}))
	b.DisableScript()
	b.Phone()
	b.Open("/")
	b.Fill("input", "a b")
	if status := b.Press("Go"); status != http.StatusNotFound || b.Path() != "/gone?q=a+b" {
		t.Errorf("got %d at %s", status, b.Path())
	}
}
