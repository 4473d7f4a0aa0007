package admin

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/sms"
)

type messagesPage struct {
	Backlogs []backlog
	Failed   []outbox.Entry
	Usage    sms.Usage
	Pager    pager
	Channels channels
	Form     form
}

// A backlog is what a channel has yet to deliver.
type backlog struct {
	event.Backlog
	Queued int64 // in the outbox, up to maxQueued
}

const (
	maxQueued = 1000
	// usualLag is how long an event may wait before that is worth showing.
	usualLag = 2 * time.Second
)

// Name says what the channel carries.
func (b backlog) Name() string {
	return cmp.Or(map[outbox.Channel]string{outbox.Webhooks: "Webhooks", outbox.Notices: "Texts", outbox.Emails: "Emails", "payments": "Payments"}[outbox.Channel(b.Reader)], b.Reader)
}

// Waiting words the backlog.
func (b backlog) Waiting() string {
	var parts []string
	if b.Events > 0 {
		parts = append(parts, fmt.Sprintf("%s behind, the oldest from %v ago", english.Count(b.Events, "event"), b.Lag.Round(time.Second)))
	}
	if b.Queued == maxQueued {
		parts = append(parts, english.Number(b.Queued)+" or more queued")
	} else if b.Queued > 0 {
		parts = append(parts, english.Number(b.Queued)+" queued")
	}
	return strings.Join(parts, "; ")
}

// backlogs lists the channels that are behind.
func (a *Admin) backlogs(r *request) (behind []backlog, err error) {
	readers, err := a.Feed.Backlogs(r.ctx())
	for _, reader := range readers {
		queued, err := a.Outbox.Queued(r.ctx(), outbox.Channel(reader.Reader), maxQueued)
		if err != nil {
			return nil, err
		}
		if queued > 0 && reader.Problem == "" {
			if reader.Problem, err = a.Outbox.Problem(r.ctx(), outbox.Channel(reader.Reader)); err != nil {
				return nil, err
			}
		}
		if queued > 0 || reader.Lag > usualLag {
			behind = append(behind, backlog{reader, queued})
		}
	}
	return behind, err
}

func (a *Admin) showMessages(r *request) error {
	return a.renderMessages(r, form{Values: url.Values{"email": {r.Shop.Contact.Email}}})
}

func (a *Admin) renderMessages(r *request, tests form) error {
	failed, err := a.Outbox.Failed(r.ctx(), r.Query("cursor"), pageSize)
	if err != nil {
		return err
	}
	usage, err := a.SMS.Usage(r.ctx())
	if err != nil {
		return err
	}
	backlogs, err := a.backlogs(r)
	if err != nil {
		return err
	}
	r.render("messages", messagesPage{backlogs, failed.Items, usage, r.pager(len(failed.Items), failed.Next), a.channels(), tests})
	return nil
}

func (a *Admin) retryMessage(r *request) error {
	ids := r.posted()["id"]
	var retried, outdated int
	for _, id := range ids[:min(len(ids), pageSize)] {
		switch err := a.Outbox.Retry(r.ctx(), id); {
		case err == nil, fault.CodeOf(err) == fault.NotFound: // after a second click, a webhook may be delivered and deleted
			retried++
		case fault.CodeOf(err) == fault.InvalidTransition:
			outdated++
		default:
			return err
		}
	}
	r.redirect(r.back("/admin/messages"), "%s", retryOutcome(retried, outdated))
	return nil
}

func retryOutcome(retried, outdated int) string {
	switch {
	case retried > 0 && outdated > 0:
		return "Sending again, except what is out of date. What fails once more comes back to the list."
	case retried > 0:
		return "Sending again. What fails once more comes back to the list."
	case outdated > 0:
		return "Nothing was sent: what you chose is out of date."
	default:
		return "Nothing was sent: these messages may have arrived, or are out of date. To send one all the same, use its own Retry button."
	}
}
