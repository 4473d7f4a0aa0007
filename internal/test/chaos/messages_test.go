package chaos

import (
	"database/sql"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/sms"
	"github.com/shop/shop/internal/test/shoptest"
)

// newPhone gives a number that no other client has. Only the gateway on loopback ever sees it.
func (j *journal) newPhone() string { return fmt.Sprint("+1202", 5_550_000+j.keys.Add(1)) }

// A signIn is one phone's request for a code, which the shop granted.
type signIn struct {
	phone string
	took  time.Duration // a retry after the cool-down rightly gets another code
}

var signInCode = regexp.MustCompile(`\d{6}`)

// signIn asks two nodes at once for a code, waits for its text, and gives the code to both. Each works once.
func (s shopper) signIn() {
	phone, start := s.newPhone(), time.Now()
	strategy := pick(s.random, stepStrategies)
	if !s.grantedOnce(shoptest.Call{Method: "POST", Path: "/sms/codes?strategy=" + strategy, Body: api.CodeRequest{Phone: phone}}, "too_soon", start) {
		return
	}
	s.mu.Lock()
	s.signIns = append(s.signIns, signIn{phone, time.Since(start)})
	s.mu.Unlock()
	// checkMessages knows whether a text that does not come has an excuse.
	if s.await(2*time.Second, func() bool { return s.inbox(phone) != "" }) {
		attempt := api.CodeAttempt{Phone: phone, Code: signInCode.FindString(s.inbox(phone))}
		if s.grantedOnce(shoptest.Call{Method: "POST", Path: "/sms/codes/verify", Body: attempt}, "wrong_code", start) {
			s.count("sign-ins")
		}
	}
}

// grantedOnce sends a call that has no key to two nodes. One must be granted and one refused, or both refused if a reply was lost.
func (s shopper) grantedOnce(call shoptest.Call, refusal string, since time.Time) bool {
	routes := []route{s.usual, s.other}
	granted, retried := 0, false
	for _, a := range shoptest.AtOnce(len(routes), func(i int) answer { return s.retryUntilKnown(routes[i], call) }) {
		if retried = retried || a.retried; a.Outcome() == refusal {
			continue
		}
		if granted++; !s.granted(call, a) {
			return false
		}
	}
	switch {
	case time.Since(since) >= sms.CoolDown: // the phone may have had a second code
	case granted > 1:
		s.note(duplicated, "%s %v was granted twice", call.Path, call.Body)
	case granted == 0 && !retried:
		s.note(wrongAnswer, "%s %v was refused twice", call.Path, call.Body)
	}
	return true
}

// A topic is what a text or an email is about, and whom it is for.
type topic struct{ channel, to, kind string }

// owedMessages counts the texts and emails that the docs promise for the events.
func owedMessages(events []event) map[topic]int {
	owed := map[topic]int{}
	for _, e := range events {
		o, kind := e.order(), strings.TrimPrefix(e.Type, "order.")
		if o.Phone != "" && slices.Contains([]string{"paid", "shipped", "refunded"}, kind) {
			owed[topic{"notice", o.Phone, kind}] = 1
		}
		switch {
		case o.Email == "":
		case slices.ContainsFunc(o.Shipments, func(s api.Shipment) bool { return s.Version == e.Version }):
			owed[topic{"email", o.Email, "shipped"}]++
		case slices.ContainsFunc(o.Refunds, func(r api.RefundRecord) bool { return r.Version == e.Version && r.Amount > 0 }):
			owed[topic{"email", o.Email, "refunded"}]++
		case slices.Contains([]string{"placed", "paid", "expired"}, kind):
			owed[topic{"email", o.Email, kind}]++
		}
	}
	return owed
}

// arrivals lists, by a message's id, whom each copy of it reached.
func (p *providers) arrivals() map[string][]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	reached := map[string][]string{}
	for _, got := range p.texts {
		reached[got.ID] = append(reached[got.ID], got.Phone)
	}
	for _, got := range p.mail.Emails() {
		id, _, _ := strings.Cut(strings.TrimPrefix(got.Header.Get("Message-Id"), "<"), "@")
		reached[id] = append(reached[id], got.To)
	}
	return reached
}

// outdated are the reasons for which the shop rightly holds a message back.
var outdated = []string{"it expired or was replaced before it could be sent", "the order has been paid since it expired"}

const lostInCuts = "messages in doubt that were lost in a call"

// checkMessages wants each text and email that is owed to arrive once, or else to be shown to the merchant as in doubt.
func (f *fleet) checkMessages(events []event, found findings) {
	mailboxes := map[string]string{} // the outbox names an email's order
	for _, e := range events {
		o := e.order()
		mailboxes[o.ID] = o.Email
	}
	queued, reached, ends := map[topic]int{}, f.providers.arrivals(), map[string]int{}
	eachRow(f.t, connectPlain(f.t, f.dsn), "SELECT id, channel, recipient, kind, state, problem FROM outbox WHERE channel <> 'webhook'", func(rows *sql.Rows) error {
		var id, state, problem string
		var about topic
		if err := rows.Scan(&id, &about.channel, &about.to, &about.kind, &state, &problem); err != nil {
			return err
		}
		if about.channel == "email" {
			about.to = mailboxes[about.to]
		}
		copies := reached[id]
		delete(reached, id)
		queued[about]++
		switch arrived := len(copies) > 0; {
		case len(copies) > 1:
			found.add(messageDoubled, "%v arrived %d times", about, len(copies))
		case arrived && copies[0] != about.to:
			found.add(messageMissing, "%v went to %s", about, copies[0])
		case arrived && state == "sent":
			ends[about.channel+"s sent"]++
		case arrived && state == "unknown":
			ends["messages in doubt that arrived"]++
		case arrived:
			found.add(messageDoubled, "%v arrived, yet is %s, and so may be sent again: %s", about, state, problem)
		case state == "unknown" && (strings.Contains(problem, "its node stopped") || strings.Contains(problem, "timed out")):
			ends["messages in doubt that were lost with their node"]++
		case state == "unknown":
			ends[lostInCuts]++
		case state == "failed" && slices.Contains(outdated, problem):
			ends["messages outdated before they were sent"]++
		default:
			found.add(messageMissing, "%v never arrived, and is %s: %s", about, state, problem)
		}
		return nil
	})
	maps.Copy(f.done, ends)
	if cuts := f.providers.cutter.requestsLost(textCalls, emailCalls); ends[lostInCuts] > cuts {
		found.add(messageMissing, "%d %s, and only %d such calls were cut", ends[lostInCuts], lostInCuts, cuts)
	}
	for id, copies := range reached {
		found.add(messageDoubled, "%s reached %v, and the shop has no record of it", id, copies)
	}

	owed := owedMessages(events)
	for _, asked := range f.signIns {
		about := topic{"code", asked.phone, "code"}
		owed[about] = max(1, min(queued[about], 1+int(asked.took/sms.CoolDown)))
	}
	for about, n := range queued {
		if n > owed[about] {
			found.add(messageDoubled, "%v was queued %d times, and owed %d times", about, n, owed[about])
		}
	}
	for about, n := range owed {
		if n > queued[about] {
			found.add(messageMissing, "%v was queued %d times, and owed %d times", about, queued[about], n)
		}
	}
}
