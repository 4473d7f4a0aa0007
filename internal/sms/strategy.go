package sms

import (
	"context"
	"database/sql"
	"errors"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/store"
)

// A Strategy is how requests for one phone keep out of each other's way, and
// how the winner's code is stored. The safe ones differ only in their guard.
type Strategy struct {
	Name   string
	Guard  *lock.Guard
	Insert func(context.Context, *store.Tx, Code) error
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

// InsertNext stores a code, or fails with store.ErrConflict if the code that it
// follows is no longer the latest. This alone keeps the cool-down, whatever the guard.
func InsertNext(ctx context.Context, tx *store.Tx, code Code) error {
	if code.Follows != "" {
		// Lock the previous code: if it were pruned now, another request would restart at Seq 1, and both inserts would succeed.
		id, err := tx.SMSCodeLock(ctx, dbgen.SMSCodeLockParams{Phone: code.Phone, Seq: code.Seq - 1})
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if id != code.Follows {
			return store.ErrConflict
		}
	}
	err := tx.SMSCodeInsert(ctx, dbgen.SMSCodeInsertParams{Phone: code.Phone, Seq: code.Seq, MessageID: code.MessageID, Digest: code.Digest, Asker: code.Asker})
	if store.IsDuplicate(err) {
		return store.ErrConflict // and without the server's message, which quotes the phone
	}
	return err
}
