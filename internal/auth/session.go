package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"time"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// SessionLife is how long a shopper stays signed in.
const SessionLife = 30 * 24 * time.Hour

// Sessions are the shoppers who have signed in, on any node. The database has
// only a digest of each session's token, so a copy of it signs nobody in.
type Sessions struct {
	db      *store.DB
	phones  *batch.Loader[digest, string]
	signIns *batch.Queue[*signIn]
}

// NewSessions reads and writes the sessions in db.
func NewSessions(db *store.DB) *Sessions {
	s := &Sessions{db: db}
	s.phones = batch.NewLoader(s.readPhones)
	s.signIns = batch.New(batch.Limits{Items: 512, Weight: 512, Waiting: 4096}, s.store)
	return s
}

// GuestCustomer gives the customer of the guest who holds a token. It needs no
// row, and whoever reads it on an order cannot work back to the token.
func GuestCustomer(token string) string {
	digest := sha256.Sum256([]byte(token))
	return "guest:" + base64.RawURLEncoding.EncodeToString(digest[:15])
}

// Start signs in a phone that has been verified, and gives the session's token,
// which is always new. The orders of formerGuest, if it names a customer, become the phone's.
func (s *Sessions) Start(ctx context.Context, phone, formerGuest string) (string, error) {
	token := rand.Text()
	one := &signIn{digest: sha256.Sum256([]byte(token)), phone: phone, formerGuest: formerGuest}
	if err := s.signIns.Do(ctx, one, 1); err != nil {
		return "", err
	}
	return token, one.err
}

type signIn struct {
	digest             digest
	phone, formerGuest string
	err                error
}

// store commits a batch of sign-ins together, since a drop begins with everyone signing in.
func (s *Sessions) store(signIns []*signIn) {
	var sessions []dbgen.SessionInsertParams
	var guests []dbgen.FormerGuestInsertParams
	for _, one := range signIns {
		sessions = append(sessions, dbgen.SessionInsertParams{Digest: one.digest[:], Phone: one.phone, LifeSeconds: int64(SessionLife / time.Second)})
		if one.formerGuest != "" {
			guests = append(guests, dbgen.FormerGuestInsertParams{Customer: one.formerGuest, Phone: one.phone})
		}
	}
	ctx := context.Background() // no one caller may cancel it; the store's timeouts bound it
	err := s.db.Transact(ctx, func(tx *store.Tx) error {
		if err := store.BufferRows(ctx, tx, (*dbgen.Queries).SessionInsert, sessions); err != nil {
			return err
		}
		return store.BufferRows(ctx, tx, (*dbgen.Queries).FormerGuestInsert, guests)
	})
	for _, one := range signIns {
		one.err = err
	}
}

// Phone gives who is signed in with a token, or "". Concurrent calls share a query.
func (s *Sessions) Phone(ctx context.Context, token string) (string, error) {
	phone, _, err := s.phones.Load(ctx, sha256.Sum256([]byte(token)))
	return phone, err
}

func (s *Sessions) readPhones(ctx context.Context, digests []digest) (map[digest]string, error) {
	keys := make([][]byte, len(digests))
	for i := range digests {
		keys[i] = digests[i][:]
	}
	rows, err := s.db.SessionGetMany(ctx, keys)
	phones := make(map[digest]string, len(rows))
	for _, row := range rows {
		phones[digest(row.Digest)] = row.Phone
	}
	return phones, err
}

// FormerGuests lists the customers that a phone's owner ordered as before signing in.
func (s *Sessions) FormerGuests(ctx context.Context, phone string) ([]string, error) {
	return s.db.FormerGuestListByPhone(ctx, phone)
}

// End signs a session out, on every node.
func (s *Sessions) End(ctx context.Context, token string) error {
	digest := sha256.Sum256([]byte(token))
	return s.db.SessionDelete(ctx, digest[:])
}

// Sweep deletes the sessions that have expired.
func (s *Sessions) Sweep(ctx context.Context) error {
	return store.ChangeInBatches(ctx, s.db.SessionPrune)
}
