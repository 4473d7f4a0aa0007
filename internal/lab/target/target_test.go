package target

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var crowd = Crowd{Stock: 5, Quantity: 1, Buyers: 20, Concurrency: 4}

func race(t *testing.T, r Request, crowd Crowd, handler http.HandlerFunc) Result {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	r.Target, r.Method = server.URL+r.Target, "POST"
	if err := r.Check(crowd); err != nil {
		t.Fatal(err)
	}
	result, err := r.Race(t.Context(), crowd)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		sells    int64
		refusal  int
		accepted string
		want     string
	}{
		{5, 409, "", NotObserved}, {6, 409, "", Oversold}, {6, 500, "", Oversold}, {5, 500, "", Inconclusive}, {0, 401, "", Inconclusive}, {5, 200, "sold", NotObserved},
	} {
		var calls atomic.Int64
		got := race(t, Request{Accepted: c.accepted}, crowd, func(w http.ResponseWriter, _ *http.Request) {
			if calls.Add(1) > c.sells {
				w.WriteHeader(c.refusal)
			} else {
				_, _ = io.WriteString(w, "sold")
			}
		})
		if got.Verdict != c.want || got.Sold != c.sells || got.Calls != 20 || calls.Load() != 20 {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestEachCallerHasItsNumberAndKey(t *testing.T) {
	var numbers, keys sync.Map
	template := Request{Target: "/buy/{{n}}", Body: `{"a":{"n":{{n}},"key":"{{key}}"}}`, Header: []string{"Idempotency-Key: {{key}}"}}
	got := race(t, template, crowd, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		n, key := strings.TrimPrefix(r.URL.Path, "/buy/"), r.Header.Get("Idempotency-Key")
		_, sameNumber := numbers.LoadOrStore(n, true)
		_, sameKey := keys.LoadOrStore(key, true)
		if sameNumber || sameKey || string(body) != `{"a":{"n":`+n+`,"key":"`+key+`"}}` || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("%s %v %s", r.URL, r.Header, body)
		}
	})
	if got.Accepted != 20 {
		t.Errorf("%+v", got)
	}
}

func TestARedirectIsNotFollowedAndAFailingServiceIsLeftAlone(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another address was called") }))
	defer other.Close()
	many := crowd
	many.Buyers = 1_000_000
	got := race(t, Request{}, many, http.RedirectHandler(other.URL, http.StatusFound).ServeHTTP)
	if got.Verdict != Inconclusive || got.Calls > maxFailures+int64(many.Concurrency) {
		t.Errorf("%+v", got)
	}
}

func TestABadTemplateIsRefused(t *testing.T) {
	const site = "http://shop.invalid/"
	for want, r := range map[string]Request{
		"target must be":      {Target: "shop.invalid/buy"},
		"in its host":         {Target: "http://{{n}}.invalid/"},
		"header must be":      {Target: site, Header: []string{"Token"}},
		"one Idempotency-Key": {Target: site, Header: []string{"idempotency-key: 1"}},
		"body has {{id}}":     {Target: site, Body: "{{id}}"},
	} {
		r.Method = "POST"
		if err := r.Check(crowd); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", r, err, want)
		}
	}
}
