package outbox

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const private = "14155550100-hunter2"

func post(ctx context.Context, t *testing.T, c *HTTPClient, url string) *Failure {
	t.Helper()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/?key="+private, strings.NewReader("{}"))
	must(t, err)
	_, err = c.Do(request) //nolint:bodyclose // Do has closed it
	failure, _ := errors.AsType[*Failure](err)
	if (err == nil) != (failure == nil) || err != nil && strings.Contains(err.Error(), private) {
		t.Fatalf("not a Failure that is fit to show: %v", err)
	}
	return failure
}

func TestVerdictOfAReply(t *testing.T) {
	for status, want := range map[int]FailureKind{307: MaybeDelivered, 400: Permanent, 401: Permanent, 408: Temporary, 429: Temporary, 500: MaybeDelivered, 502: MaybeDelivered, 503: Temporary} {
		var requests atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Location", "/elsewhere")
			w.Header().Set("Retry-After", "7")
			http.Error(w, private, status)
		}))
		failure := post(t.Context(), t, NewHTTPClient(), server.URL)
		server.Close()
		if failure == nil || failure.Kind != want || failure.RetryAfter != 7*time.Second || requests.Load() != 1 {
			t.Errorf("%d: %#v after %d requests", status, failure, requests.Load())
		}
	}
}

func TestARequestThatNeverLeftIsSafeToRepeat(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	if failure := post(t.Context(), t, NewHTTPClient(), untrusted.URL); failure.Kind != Temporary || !strings.Contains(failure.Why, "certificate") {
		t.Errorf("%#v", failure)
	}
	tooLate, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	if failure := post(tooLate, t, NewHTTPClient(), untrusted.URL); failure.Kind != Temporary || !strings.Contains(failure.Why, "timed out") {
		t.Errorf("%#v", failure)
	}
}

// The first request leaves a connection to reuse, on which net/http would repeat some kinds of request by itself.
func TestARequestWithNoReplyIsInDoubtAndNotRepeated(t *testing.T) {
	for _, garbage := range []string{"", private + "\r\n\r\n"} {
		var requests atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) > 1 {
				conn, _, _ := http.NewResponseController(w).Hijack()
				_, _ = io.WriteString(conn, garbage)
				_ = conn.Close()
			}
		}))
		client := NewHTTPClient()
		first, second := post(t.Context(), t, client, server.URL), post(t.Context(), t, client, server.URL)
		server.Close()
		if first != nil || second == nil || second.Kind != MaybeDelivered || requests.Load() != 2 {
			t.Errorf("%#v, then %#v, in %d requests", first, second, requests.Load())
		}
	}
}
