// Package fakestripe is a Stripe on loopback that keeps state. stripe-mock, which knows Stripe's
// published API but keeps none, validates each request first, and a test fails if it objects.
package fakestripe

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

// The account's secrets.
const (
	Key           = "sk_test_fakestripe0123456789"
	WebhookSecret = "whsec_fakestripe0123456789"
)

// An Endpoint is a method and a path, as a pattern of net/http.
type Endpoint string

// The endpoints. Any stands for all of them in Inject.
const (
	CreateSession Endpoint = "POST /v1/checkout/sessions"
	ListSessions  Endpoint = "GET /v1/checkout/sessions"
	GetSession    Endpoint = "GET /v1/checkout/sessions/{id}"
	ExpireSession Endpoint = "POST /v1/checkout/sessions/{id}/expire"
	CreateRefund  Endpoint = "POST /v1/refunds"
	ListRefunds   Endpoint = "GET /v1/refunds"
	ListDisputes  Endpoint = "GET /v1/disputes"
	ListEvents    Endpoint = "GET /v1/events"
	Any           Endpoint = ""
)

// A Fault is what befalls a request.
type Fault int

// The faults. A request that hangs does so until its caller leaves or Heal is called, and gets no answer.
const (
	none      Fault = iota
	Refuse          // 400, and nothing is done
	Fail            // 500, and nothing is done
	Throttle        // 429, and nothing is done
	Hang            // nothing is done
	FailAfter       // it is carried out, and answered with 500
	HangAfter       // it is carried out first
)

// Always is a count of faults that lasts until Heal.
const Always = -1

// A Server is one Stripe account.
type Server struct {
	URL      string
	t        testing.TB
	validate func(r *http.Request, body []byte) error

	mu       sync.Mutex
	faults   []injected
	healed   chan struct{}
	rate     int
	calls    map[Endpoint][]time.Time
	answers  map[string]remembered // by idempotency key
	ids      int
	sessions []*Session
	refunds  []*Refund
	disputes []*dispute
	events   []Event

	refundStatus string
	hooks        []string
	delivering   sync.WaitGroup
}

type injected struct {
	endpoint Endpoint
	fault    Fault
	times    int
}

type answer struct {
	status int
	body   []byte
}

type remembered struct {
	request string
	answer
}

// Start serves an empty account until the test ends. The test then fails if one of the shop's refunds was made twice.
func Start(t testing.TB) *Server {
	t.Helper()
	if _, err := mock(); err != nil {
		t.Fatal(err)
	}
	return start(t, validate)
}

// StartUnvalidated is Start without stripe-mock, which prints every request, for tests that make thousands.
func StartUnvalidated(t testing.TB) *Server {
	return start(t, func(*http.Request, []byte) error { return nil })
}

func start(t testing.TB, validate func(*http.Request, []byte) error) *Server {
	s := &Server{t: t, validate: validate, healed: make(chan struct{}), calls: map[Endpoint][]time.Time{}, answers: map[string]remembered{}, refundStatus: "succeeded"}
	mux := http.NewServeMux()
	for endpoint, act := range map[Endpoint]func(*http.Request) answer{
		CreateSession: s.createSession, ListSessions: s.listSessions, GetSession: s.getSession, ExpireSession: s.expireSession,
		CreateRefund: s.createRefund, ListRefunds: s.listRefunds, ListDisputes: s.listDisputes, ListEvents: s.listEvents,
	} {
		mux.HandleFunc(string(endpoint), func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, endpoint, act) })
	}
	mux.HandleFunc("GET /pay/{id}", s.showPage)
	mux.HandleFunc("POST /pay/{id}", s.payOnPage)
	server := httptest.NewServer(mux)
	s.URL = server.URL
	t.Cleanup(func() {
		s.Heal()
		server.Close()
		s.delivering.Wait()
		s.checkRefundedOnce()
	})
	return s
}

// Flags are those of `shop serve` for this account.
func (s *Server) Flags() []string {
	return []string{"--stripe-key=" + Key, "--stripe-webhook-secret=" + WebhookSecret, "--stripe-url=" + s.URL}
}

// Inject has a fault befall an endpoint's next requests, after the faults that were injected before.
func (s *Server) Inject(endpoint Endpoint, fault Fault, times int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, injected{endpoint, fault, times})
}

// Heal ends all faults, and drops the requests that hang.
func (s *Server) Heal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.healed)
	s.faults, s.healed = nil, make(chan struct{})
}

// LimitRate answers 429 once an endpoint has had so many requests within a second.
func (s *Server) LimitRate(perSecond int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rate = perSecond
}

// ForgetKeys forgets the idempotency keys, as Stripe does after a day.
func (s *Server) ForgetKeys() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.answers)
}

// Calls counts an endpoint's requests, however they ended.
func (s *Server) Calls(endpoint Endpoint) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.calls[endpoint])
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, endpoint Endpoint, act func(*http.Request) answer) {
	arrived := time.Now()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	result := problem(http.StatusUnauthorized, "Invalid API Key provided: "+r.Header.Get("Authorization"))
	if r.Header.Get("Authorization") == "Bearer "+Key {
		if err := cmp.Or(s.validate(r, body), r.ParseForm()); err != nil {
			s.t.Errorf("%s: %v", endpoint, err)
		}
		var hangUntil chan struct{}
		if result, hangUntil = s.decide(r, endpoint, arrived, act); hangUntil != nil {
			select {
			case <-hangUntil:
			case <-r.Context().Done():
			}
			panic(http.ErrAbortHandler)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(result.status)
	_, _ = w.Write(result.body)
}

func (s *Server) decide(r *http.Request, endpoint Endpoint, arrived time.Time, act func(*http.Request) answer) (result answer, hangUntil chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fault := s.nextFault(endpoint, arrived)
	if fault == none || fault == FailAfter || fault == HangAfter {
		result = s.once(r, act)
	}
	switch fault {
	case Refuse:
		result = problem(http.StatusBadRequest, "The fake was told to refuse this.")
	case Fail, FailAfter:
		result = problem(http.StatusInternalServerError, "The fake was told to fail.")
	case Throttle:
		result = problem(http.StatusTooManyRequests, "Too many requests.")
	case Hang, HangAfter:
		hangUntil = s.healed
	case none:
	}
	return result, hangUntil
}

func (s *Server) nextFault(endpoint Endpoint, arrived time.Time) Fault {
	earlier := s.calls[endpoint]
	s.calls[endpoint] = append(earlier, arrived)
	if s.rate > 0 && len(earlier) >= s.rate && arrived.Sub(earlier[len(earlier)-s.rate]) < time.Second {
		return Throttle
	}
	for i, one := range s.faults {
		if one.times != 0 && (one.endpoint == endpoint || one.endpoint == Any) {
			s.faults[i].times--
			return one.fault
		}
	}
	return none
}

// once answers a known idempotency key as it did the first time.
func (s *Server) once(r *http.Request, act func(*http.Request) answer) answer {
	key, request := r.Header.Get("Idempotency-Key"), r.URL.Path+"?"+r.Form.Encode()
	first, known := s.answers[key]
	switch {
	case key == "":
		return act(r)
	case !known:
		first = remembered{request, act(r)}
		s.answers[key] = first
	case first.request != request:
		return problem(http.StatusBadRequest, "This idempotency key was first used with other parameters.")
	}
	return first.answer
}

func (s *Server) newID(prefix string) string {
	s.ids++
	return fmt.Sprintf("%s_test%06d", prefix, s.ids)
}

func encode[T any](value T) []byte {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err) // the fake's own types
	}
	return body
}

func ok[T any](value T) answer { return answer{http.StatusOK, encode(value)} }

func problem(status int, message string) answer { return problemWith(status, message, "") }

func problemWith(status int, message, param string) answer {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	return answer{status, encode(map[string]map[string]string{"error": {"type": kind, "message": message, "param": param}})}
}

// listed answers with a page of the items that keep accepts, newest first.
func listed[T any](form url.Values, oldestFirst []T, idOf func(T) string, keep func(T) bool) answer {
	items := slices.DeleteFunc(slices.Clone(oldestFirst), func(item T) bool { return !keep(item) })
	slices.Reverse(items)
	items = items[1+slices.IndexFunc(items, func(item T) bool { return idOf(item) == form.Get("starting_after") }):]
	limit := min(int(cmp.Or(number(form, "limit"), 10)), len(items))
	return ok(struct {
		HasMore bool `json:"has_more"`
		Data    []T  `json:"data"`
	}{limit < len(items), items[:limit]})
}
