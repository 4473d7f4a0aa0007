package storefront

import (
	"github.com/shop/shop/internal/email"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/sms"
)

type inboxPage struct {
	frame
	Number string
	Texts  []sms.Text
	Emails []*email.Email
}

func (s *Storefront) showInbox(r *request) error {
	number := phone.FromQuery(r.Query("phone"))
	texts, err := s.SMS.Inbox(r.ctx, number)
	if err != nil {
		return err
	}
	data := inboxPage{frame: s.frame(r), Number: number, Texts: texts}
	if number == "" {
		if data.Emails, err = s.Email.Inbox(r.ctx); err != nil {
			return err
		}
	}
	r.renderLive("inbox", data)
	return nil
}
