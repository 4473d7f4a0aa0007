package admin

import (
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/sms"
)

type messagesPage struct {
	Failed []outbox.Entry
	Usage  sms.Usage
	Pager  pager
}

func (a *Admin) showMessages(r *request) error {
	failed, err := a.Outbox.Failed(r.ctx(), r.Query("cursor"), pageSize)
	if err != nil {
		return err
	}
	usage, err := a.SMS.Usage(r.ctx())
	if err != nil {
		return err
	}
	r.render("messages", messagesPage{failed.Items, usage, r.pager(len(failed.Items), failed.Next)})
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
