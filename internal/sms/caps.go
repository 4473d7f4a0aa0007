package sms

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/visitor"
)

// Caps are the most texts in a day, by the database's clock in UTC. Zero is no cap.
type Caps struct {
	CodesPerPhone   int64
	CodesPerAddress int64
	CodesPerShop    int64
	Notices         int64 // counted apart, so that codes cannot use them up
}

// A quota is one cap's counter.
type quota struct {
	name    string
	most    int64
	refusal string // a message, if a shopper may be refused
	shared  bool   // by many phones
}

func (c Caps) phone(phone string) quota {
	return quota{"phone:" + phone, c.CodesPerPhone, "code.cap_phone", false}
}

func (c Caps) network(n visitor.Network) quota {
	return quota{n.Name, c.CodesPerAddress * int64(n.Visitors), "code.cap_network", true}
}

// share is the third of a phone's codes that one network may ask for, so that a stranger leaves its owner some.
func (c Caps) share(phone string, n visitor.Network) quota {
	return quota{n.Name + " " + phone, (c.CodesPerPhone + 2) / 3, "code.cap_share", false}
}

func (c Caps) shop() quota {
	return quota{"codes", c.CodesPerShop, "code.cap_shop", true}
}

func (c Caps) notices() quota {
	return quota{name: "notices", most: c.Notices}
}

const day = 24 * time.Hour

func (q quota) refuse(now time.Time) error {
	return tooSoon(wholeSeconds(now.Truncate(day).Add(day).Sub(now)), q.refusal)
}

// ofCode lists the quotas that a code counts against, the most particular first.
func (c Caps) ofCode(phone, address string) []quota {
	quotas := []quota{c.phone(phone)}
	for _, network := range visitor.Networks(address) {
		quotas = append(quotas, c.share(phone, network), c.network(network))
	}
	return slices.DeleteFunc(append(quotas, c.shop()), func(q quota) bool { return q.most == 0 })
}

// lockPhones locks the counters of sorted phones, in the order in which a batch adds to them. It makes them on first use.
func (c Caps) lockPhones(ctx context.Context, tx *store.Tx, now time.Time, phones []string) error {
	var rows []dbgen.SMSQuotaLockParams
	for _, phone := range slices.Backward(phones) {
		rows = append(rows, dbgen.SMSQuotaLockParams{Day: now.Truncate(day), Name: c.phone(phone).name})
	}
	_, err := store.WriteRows(ctx, tx.Conn(), (*dbgen.Queries).SMSQuotaLock, rows)
	return err
}

// readUsed gives the day's counts, by the quota's name.
func readUsed(ctx context.Context, queries *dbgen.Queries, now time.Time, quotas []quota) (map[string]int64, error) {
	used := make(map[string]int64, len(quotas))
	for _, q := range quotas {
		used[q.name] = 0
	}
	if len(used) == 0 {
		return used, nil
	}
	rows, err := queries.SMSQuotaList(ctx, dbgen.SMSQuotaListParams{Day: now.Truncate(day), Names: slices.Sorted(maps.Keys(used))})
	for _, row := range rows {
		used[row.Name] = row.Used
	}
	return used, err
}

// A Budget is a shop-wide cap and how much of it is used today. Without a cap, nothing is counted.
type Budget struct{ Used, Cap int64 }

// Reached reports whether no more texts go out today.
func (b Budget) Reached() bool { return b.Cap > 0 && b.Used >= b.Cap }

// Usage is today's spending, on all nodes together.
type Usage struct{ Codes, Notices Budget }

// Usage tells the merchant whether shoppers can still be texted today.
func (s *Service) Usage(ctx context.Context) (Usage, error) {
	caps := s.config.Caps
	usage := Usage{Codes: Budget{Cap: caps.CodesPerShop}, Notices: Budget{Cap: caps.Notices}}
	rows, err := s.db.SMSQuotaListToday(ctx, []string{caps.shop().name, caps.notices().name})
	for _, row := range rows {
		if row.Name == caps.shop().name {
			usage.Codes.Used = row.Used
		} else {
			usage.Notices.Used = row.Used
		}
	}
	return usage, err
}

// logShopCap logs once a day that the cap on codes is reached.
func (s *Service) logShopCap(b *codeBatch) {
	shop := s.config.Caps.shop()
	if today := b.now.Truncate(day).Unix(); (Budget{b.used[shop.name], shop.most}).Reached() && s.capLogged.Swap(today) != today {
		slog.Warn("the shop's daily cap on SMS codes is reached: nobody can sign in until midnight UTC, unless --sms-codes-per-day is raised", "cap", shop.most)
	}
}
