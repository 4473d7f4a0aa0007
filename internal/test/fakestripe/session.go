package fakestripe

import (
	"html/template"
	"net/http"
	"slices"
	"strings"
)

// minimum is the least that can be charged, in any currency.
const minimum = 50

// A Session is a Checkout Session.
type Session struct {
	ID            string  `json:"id"`
	URL           string  `json:"url,omitzero"`
	Status        string  `json:"status"`
	PaymentStatus string  `json:"payment_status"`
	Amount        int64   `json:"amount_total"`
	Currency      string  `json:"currency"`
	OrderID       string  `json:"client_reference_id"`
	Email         string  `json:"customer_email,omitzero"`
	Locale        string  `json:"locale,omitzero"`
	SuccessURL    string  `json:"success_url"`
	CancelURL     string  `json:"cancel_url"`
	PaymentID     *string `json:"payment_intent"`
	Title         string  `json:"-"`

	intentStatus string
}

func (s *Server) createSession(r *http.Request) answer {
	const price = "line_items[0][price_data]"
	form := r.Form
	session := &Session{
		ID: s.newID("cs"), Status: "open", PaymentStatus: "unpaid", OrderID: form.Get("client_reference_id"),
		Amount: number(form, price+"[unit_amount]") * number(form, "line_items[0][quantity]"), Currency: form.Get(price + "[currency]"),
		Title: form.Get(price + "[product_data][name]"), Email: form.Get("customer_email"), Locale: form.Get("locale"),
		SuccessURL: form.Get("success_url"), CancelURL: form.Get("cancel_url"),
	}
	if _, domain, _ := strings.Cut(session.Email, "@"); session.Email != "" && !strings.Contains(domain, ".") {
		return problemWith(http.StatusBadRequest, "Invalid email address: "+session.Email, "customer_email")
	}
	if session.Amount < minimum {
		return problem(http.StatusBadRequest, "The total is below the minimum charge.")
	}
	session.URL = s.URL + "/pay/" + session.ID
	s.sessions = append(s.sessions, session)
	return ok(session)
}

func (s *Server) session(id string) *Session {
	if i := slices.IndexFunc(s.sessions, func(one *Session) bool { return one.ID == id }); i >= 0 {
		return s.sessions[i]
	}
	return nil
}

func (s *Server) listSessions(r *http.Request) answer {
	return listed(r.Form, s.sessions, func(one *Session) string { return one.ID }, func(*Session) bool { return true })
}

func (s *Server) getSession(r *http.Request) answer {
	session := s.session(r.PathValue("id"))
	switch {
	case session == nil:
		return problem(http.StatusNotFound, "No such checkout.session.")
	case session.PaymentID == nil || r.Form.Get("expand[0]") != "payment_intent":
		return ok(session)
	}
	return ok(struct {
		Session
		Intent map[string]string `json:"payment_intent"`
	}{*session, map[string]string{"id": *session.PaymentID, "status": session.intentStatus}})
}

func (s *Server) expireSession(r *http.Request) answer {
	session := s.session(r.PathValue("id"))
	if session == nil || session.Status != "open" {
		return problem(http.StatusBadRequest, "Only an open session can be expired.")
	}
	session.Status, session.URL = "expired", ""
	s.emit("checkout.session.expired", encode(session))
	return ok(session)
}

// Sessions lists an order's sessions, oldest first.
func (s *Server) Sessions(orderID string) (sessions []Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, session := range s.sessions {
		if session.OrderID == orderID {
			sessions = append(sessions, *session)
		}
	}
	return sessions
}

// Pay is a buyer paying by card. It gives the payment's id, or "" if the session is not open.
func (s *Server) Pay(sessionID string) string { return s.complete(sessionID, "paid", "succeeded") }

// PayDelayed is Pay by a method whose money comes later, if at all: see Resolve.
func (s *Server) PayDelayed(sessionID string) string {
	return s.complete(sessionID, "unpaid", "processing")
}

func (s *Server) complete(sessionID, paymentStatus, intentStatus string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	session := s.session(sessionID)
	if session == nil || session.Status != "open" {
		return ""
	}
	session.Status, session.URL, session.PaymentID = "complete", "", new(s.newID("pi"))
	session.PaymentStatus, session.intentStatus = paymentStatus, intentStatus
	s.emit("checkout.session.completed", encode(session))
	return *session.PaymentID
}

// Decline is a card that is declined. The session stays open.
func (s *Server) Decline(sessionID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	session := s.session(sessionID)
	session.PaymentID, session.intentStatus = new(s.newID("pi")), "requires_payment_method"
}

// Resolve ends a delayed payment.
func (s *Server) Resolve(sessionID string, paid bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session := s.session(sessionID); paid {
		session.PaymentStatus, session.intentStatus = "paid", "succeeded"
		s.emit("checkout.session.async_payment_succeeded", encode(session))
	} else {
		session.intentStatus = "requires_payment_method"
		s.emit("checkout.session.async_payment_failed", encode(session))
	}
}

var hostedPage = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,"><title>Fake Stripe</title>
<main><h1>{{.Title}}</h1><p>{{.Amount}} {{.Currency}}, {{.Status}}</p>
{{if eq .Status "open"}}<form method="post"><button id="pay">Pay</button></form>{{end}}
<a href="{{.CancelURL}}">Back</a></main></html>`))

func (s *Server) showPage(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session := s.session(r.PathValue("id")); session == nil || hostedPage.Execute(w, session) != nil {
		http.NotFound(w, r)
	}
}

func (s *Server) payOnPage(w http.ResponseWriter, r *http.Request) {
	if s.Pay(r.PathValue("id")) == "" {
		s.showPage(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	http.Redirect(w, r, s.session(r.PathValue("id")).SuccessURL, http.StatusSeeOther)
}
