package sms

import (
	"context"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/store"
)

// A Strategy is how requests for one phone keep out of each other's way, and
// how the winners' codes are stored. The safe ones differ only in their guard.
type Strategy struct {
	Name   string
	Guard  *lock.Guard
	Insert func(context.Context, *store.Tx, []Code) error
}

// Endpoint is the name under which a strategy is chosen for codes.
const Endpoint = "send-sms"

// SafeStrategies has one for each kind of guard, the default first.
func SafeStrategies(locker *lock.Locker, db *store.DB) []Strategy {
	var strategies []Strategy
	for _, kind := range []lock.Kind{lock.UniqueIndex, lock.CAS, lock.ForUpdate} {
		strategies = append(strategies, Strategy{string(kind), locker.Guard(kind, Pool(db)), InsertNext})
	}
	return strategies
}

// A Code is the row to insert after a phone's latest code was read and found old enough.
type Code struct {
	Phone     string
	Seq       int64 // the latest's, plus one
	MessageID string
	Digest    []byte
	Asker     string
	Follows   string // the latest's MessageID; empty for a phone's first code
}

// InsertNext stores codes, or fails with store.ErrConflict if one follows a code that
// is no longer the latest. This alone keeps the cool-down, whatever the guard.
func InsertNext(ctx context.Context, tx *store.Tx, codes []Code) error {
	rows := make([]dbgen.SMSCodeInsertParams, len(codes))
	followed, phones := map[string]bool{}, []string(nil)
	for i, code := range codes {
		rows[i] = dbgen.SMSCodeInsertParams{Phone: code.Phone, Seq: code.Seq, MessageID: code.MessageID, Digest: code.Digest, Asker: code.Asker}
		if code.Follows != "" {
			followed[code.Follows], phones = true, append(phones, code.Phone)
		}
	}
	if len(phones) > 0 {
		// Lock the previous codes: if one were pruned now, another request would restart at Seq 1, and both inserts would succeed.
		ids, err := tx.SMSCodeLock(ctx, phones)
		if err != nil {
			return err
		}
		for _, id := range ids {
			delete(followed, id)
		}
		if len(followed) > 0 {
			return store.ErrConflict
		}
	}
	_, err := store.WriteRows(ctx, tx.Conn(), (*dbgen.Queries).SMSCodeInsert, rows)
	if store.IsDuplicate(err) {
		return store.ErrConflict // and without the server's message, which quotes the phone
	}
	return err
}
