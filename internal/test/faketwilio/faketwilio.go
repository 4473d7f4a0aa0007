// Package faketwilio stands in for Twilio's Messages API in tests, on loopback, with its documented replies.
package faketwilio

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
)

// The one account that the fake knows.
const (
	SID       = "AC00000000000000000000000000000000"
	AuthToken = "notarealtoken"
	From      = "+15005550006"
)

// A Reply is how the fake treats a well-formed request.
type Reply int

// The replies. The last three follow a text that did go out.
const (
	Accept Reply = iota
	Throttle
	Unavailable
	RejectNumber
	AcceptThenFail
	AcceptThenHangUp
	AcceptThenGarble
)

// A Server records the texts that it would have sent.
type Server struct {
	URL string

	mu       sync.Mutex
	script   []Reply
	requests int
	texts    []url.Values
}

// New starts a fake that gives the scripted replies in turn, and then accepts.
func New(t testing.TB, script ...Reply) *Server {
	s := &Server{script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /2010-04-01/Accounts/"+SID+"/Messages.json", s.create)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Texts gives the form of each text that went out, with its To and Body.
func (s *Server) Texts() []url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.texts)
}

// Requests counts refused requests too.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	switch user, password, _ := r.BasicAuth(); {
	case user != SID || password != AuthToken:
		refuse(w, http.StatusUnauthorized, 20003, "Authenticate")
	case r.PostFormValue("To") == "":
		refuse(w, http.StatusBadRequest, 21604, "A 'To' phone number is required.")
	case r.PostFormValue("Body") == "":
		refuse(w, http.StatusBadRequest, 21602, "Message body is required.")
	case r.PostFormValue("From") == "" && r.PostFormValue("MessagingServiceSid") == "":
		refuse(w, http.StatusBadRequest, 21603, "A 'From' or 'MessagingServiceSid' parameter is required.")
	default:
		s.follow(w, r.PostForm)
	}
}

func (s *Server) follow(w http.ResponseWriter, form url.Values) {
	reply := Accept
	if len(s.script) > 0 {
		reply, s.script = s.script[0], s.script[1:]
	}
	if reply != Throttle && reply != Unavailable && reply != RejectNumber {
		s.texts = append(s.texts, form)
	}
	switch reply {
	case Accept:
		answer(w, http.StatusCreated, map[string]any{
			"sid": fmt.Sprintf("SM%032x", len(s.texts)), "account_sid": SID, "status": "queued", "direction": "outbound-api",
			"to": form.Get("To"), "from": form.Get("From"), "body": form.Get("Body"), "num_segments": "1", "error_code": nil, "price": nil,
		})
	case Throttle:
		refuse(w, http.StatusTooManyRequests, 20429, "Too Many Requests")
	case Unavailable:
		refuse(w, http.StatusServiceUnavailable, 20503, "Service unavailable")
	case RejectNumber:
		refuse(w, http.StatusBadRequest, 21211, "Invalid 'To' Phone Number: "+form.Get("To"))
	case AcceptThenFail:
		refuse(w, http.StatusInternalServerError, 20500, "Internal Server Error")
	case AcceptThenHangUp:
		panic(http.ErrAbortHandler)
	case AcceptThenGarble:
		_, _ = fmt.Fprint(w, "<html>")
	}
}

func refuse(w http.ResponseWriter, status, code int, message string) {
	answer(w, status, map[string]any{
		"code": code, "message": message, "status": status, "more_info": fmt.Sprintf("https://www.twilio.com/docs/errors/%d", code),
	})
}

func answer(w http.ResponseWriter, status int, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body)
}
