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
	for _, id := range ids[:min(len(ids), pageSize)] {
		// A delivered webhook is deleted, so after a second click it may not be found.
		if err := a.Outbox.Retry(r.ctx(), id); err != nil && fault.CodeOf(err) != fault.NotFound {
			return err
		}
	}
	r.redirect(r.back("/admin/messages"), "Sending again. What fails once more comes back to the list.")
	return nil
}
