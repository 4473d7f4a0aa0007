package sms

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/store"
)

type codeRequest struct {
	call
	asker   Asker
	receipt Receipt
	quotas  []quota
}

// lockName has a digest in place of the phone, since names are listed and logged.
func (r *codeRequest) lockName() string {
	digest := sha256.Sum256([]byte(r.receipt.Phone))
	return "sms:" + hex.EncodeToString(digest[:12])
}

// sendCodes answers a batch of requests for codes.
func (s *Service) sendCodes(ctx context.Context, strategy Strategy, requests []*codeRequest) error {
	now, err := s.db.ServerNow(ctx)
	if err != nil {
		return err
	}
	for _, r := range requests {
		r.quotas = s.config.Caps.ofCode(r.receipt.Phone, r.asker.Address)
	}
	if s.afterRefusal.Active() || strategy.Guard.ForUpdate() {
		// What is stored already refuses most of a burst or a flood, which so takes no lock and writes no row.
		stored, err := readCodeBatch(ctx, s.db.Queries, now, requests)
		if err != nil {
			return err
		}
		for _, r := range requests {
			r.err = s.check(stored, r)
		}
		s.logShopCap(stored)
		if requests = unanswered(requests); len(requests) == 0 {
			return nil
		}
	}
	return strategy.Guard.Do(ctx, list.Map(requests, (*codeRequest).lockName), func(tx *store.Tx, forUpdate bool) error {
		if forUpdate {
			// Lock the quota rows, not the latest codes: a phone may have no code, and a waiter would miss one inserted meanwhile.
			if err := s.config.Caps.lockPhones(ctx, tx, now, phonesOf(requests)); err != nil {
				return err
			}
		}
		b, err := readCodeBatch(ctx, tx.Queries, now, requests)
		if err != nil {
			return err
		}
		for _, r := range requests {
			if r.err = s.check(b, r); r.err == nil {
				b.grant(r, s.body("sms.code", "code", r.receipt.Code, "time", s.language().Duration(CodeLife)))
			}
		}
		tx.OnCommit(func() { s.logShopCap(b) })
		return b.write(ctx, tx, strategy, s.outbox)
	})
}

func (s *Service) check(b *codeBatch, r *codeRequest) error {
	err := b.check(r)
	if err != nil {
		s.afterRefusal.Start(time.Second)
	}
	return err
}

func phonesOf(requests []*codeRequest) []string {
	phones := make([]string, len(requests))
	for i, r := range requests {
		phones[i] = r.receipt.Phone
	}
	slices.Sort(phones)
	return slices.Compact(phones)
}

// A codeBatch is one attempt's view of some phones and quotas, and what it will write.
type codeBatch struct {
	now    time.Time
	latest map[string]storedCode // by phone
	used   map[string]int64      // by quota name, with what is taken
	taken  map[quota]int64

	codes    []Code
	messages []outbox.Message
	replaced []string // the ids of messages
}

func readCodeBatch(ctx context.Context, q *dbgen.Queries, now time.Time, requests []*codeRequest) (*codeBatch, error) {
	rows, err := q.SMSCodeGetLatest(ctx, phonesOf(requests))
	if err != nil {
		return nil, err
	}
	b := &codeBatch{now: now, latest: make(map[string]storedCode, len(requests)), taken: map[quota]int64{}}
	for _, row := range rows {
		b.latest[row.Phone] = storedCode(row)
	}
	var quotas []quota
	for _, r := range requests {
		quotas = append(quotas, r.quotas...)
	}
	b.used, err = readUsed(ctx, q, now, quotas)
	return b, err
}

func (b *codeBatch) check(r *codeRequest) error {
	if err := b.latest[r.receipt.Phone].checkCoolDown(r.asker); err != nil {
		return err
	}
	for _, q := range r.quotas {
		if b.used[q.name] >= q.most {
			return q.refuse(b.now)
		}
	}
	return nil
}

func (b *codeBatch) grant(r *codeRequest, text []byte) {
	receipt, latest := &r.receipt, b.latest[r.receipt.Phone]
	receipt.ExpiresAt = b.now.Add(CodeLife)
	b.codes = append(b.codes, Code{
		Phone: receipt.Phone, Seq: latest.Seq + 1, Follows: latest.MessageID,
		MessageID: receipt.MessageID, Digest: digestOf(receipt.MessageID, receipt.Code), Asker: r.asker.Browser,
	})
	b.messages = append(b.messages, outbox.Message{ID: receipt.MessageID, Kind: KindCode, Recipient: receipt.Phone, Body: text, Life: CodeLife})
	if latest.alive() && latest.Asker == r.asker.Browser {
		b.replaced = append(b.replaced, latest.MessageID)
	}
	b.latest[receipt.Phone] = storedCode{Seq: latest.Seq + 1, Asker: r.asker.Browser}
	for _, q := range r.quotas {
		b.used[q.name]++
		b.taken[q]++
	}
}

// write counts the quotas last, since every batch needs the shop's row.
func (b *codeBatch) write(ctx context.Context, tx *store.Tx, strategy Strategy, box *outbox.Outbox) error {
	if len(b.codes) == 0 {
		return nil
	}
	slices.SortFunc(b.codes, func(x, y Code) int { return strings.Compare(x.Phone, y.Phone) })
	if err := strategy.Insert(ctx, tx, b.codes); err != nil {
		return err
	}
	if err := box.Withdraw(ctx, tx, b.replaced...); err != nil {
		return err
	}
	if err := box.Add(ctx, tx, outbox.Codes, b.messages...); err != nil {
		return err
	}
	return b.count(ctx, tx)
}

// count adds to the quotas, and reads the shared ones back under its own locks. If another
// node has meanwhile used up what this batch counted on, the batch is decided again.
// A phone's own were read after its latest code, so any change to them makes the new code's insert fail.
func (b *codeBatch) count(ctx context.Context, tx *store.Tx) error {
	// In reverse order of name the phones come first, where a locking attempt has them already.
	quotas := slices.SortedFunc(maps.Keys(b.taken), func(x, y quota) int { return strings.Compare(y.name, x.name) })
	rows := make([]dbgen.SMSQuotaAddParams, len(quotas))
	for i, q := range quotas {
		rows[i] = dbgen.SMSQuotaAddParams{Day: b.now.Truncate(day), Name: q.name, Used: b.taken[q]}
	}
	if err := store.BufferRows(ctx, tx, (*dbgen.Queries).SMSQuotaAdd, rows); err != nil {
		return err
	}
	quotas = slices.DeleteFunc(quotas, func(q quota) bool { return !q.shared })
	used, err := readUsed(ctx, tx.Queries, b.now, quotas)
	maps.Copy(b.used, used)
	if err == nil && slices.ContainsFunc(quotas, func(q quota) bool { return used[q.name] > q.most }) {
		return store.ErrConflict
	}
	return err
}
