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

func (a *Admin) showMessages(v *visit) error {
	failed, err := a.Outbox.Failed(v.ctx(), v.Query("cursor"), pageSize)
	if err != nil {
		return err
	}
	usage, err := a.Texter.Usage(v.ctx())
	if err != nil {
		return err
	}
	v.render("messages", messagesPage{failed.Items, usage, v.pager(len(failed.Items), failed.Next)})
	return nil
}

func (a *Admin) retryMessage(v *visit) error {
	ids := v.posted()["id"]
	for _, id := range ids[:min(len(ids), pageSize)] {
		// A webhook that an earlier click has got through is gone.
		if err := a.Outbox.Retry(v.ctx(), id); err != nil && fault.CodeOf(err) != fault.NotFound {
			return err
		}
	}
	v.done(v.back("/admin/messages"), "Sending again. What fails once more comes back to the list.")
	return nil
}
