package email

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"

	"github.com/shop/shop/internal/outbox"
)

// UnpaidPerDay is the most emails that one mailbox gets in a day about orders for which no money has come. Anyone can cause those.
const UnpaidPerDay = 10

var capReached = fmt.Sprintf("this address has had its %d emails about unpaid orders for the day", UnpaidPerDay)

func (s *Service) sendCapped(ctx context.Context, e *Email) error {
	digest, err := s.sign(ctx, "mailbox "+mailbox(e.To))
	if err != nil {
		return outbox.ErrNoDatabase
	}
	daily := outbox.DailyCap{Name: "email:" + digest, Most: UnpaidPerDay, Why: capReached}
	return daily.Send(ctx, s.DB, func() error { return s.Server.Send(ctx, e) })
}

// mailbox gives one spelling for the addresses that may reach the same person. It joins a few that do not, which then share a cap.
func mailbox(address string) string {
	local, domain, _ := strings.Cut(strings.ToLower(norm.NFKC.String(address)), "@")
	local, _, _ = strings.Cut(local, "+")
	if ascii, err := idna.Lookup.ToASCII(domain); err == nil {
		domain = ascii
	}
	if domain = strings.TrimRight(domain, "."); domain == "googlemail.com" {
		domain = "gmail.com"
	}
	return strings.ReplaceAll(local, ".", "") + "@" + domain
}
