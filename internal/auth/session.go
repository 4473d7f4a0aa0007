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
	db     *store.DB
	phones *batch.Loader[sessionDigest, string]
}

type sessionDigest = [sha256.Size]byte

// NewSessions reads and writes the sessions in db.
func NewSessions(db *store.DB) *Sessions {
	s := &Sessions{db: db}
	s.phones = batch.NewLoader(s.readPhones)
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
	digest := sha256.Sum256([]byte(token))
	return token, s.db.Transact(ctx, func(tx *store.Tx) error {
		err := tx.SessionInsert(ctx, dbgen.SessionInsertParams{Digest: digest[:], Phone: phone, LifeSeconds: int64(SessionLife / time.Second)})
		if err != nil || formerGuest == "" {
			return err
		}
		return tx.FormerGuestInsert(ctx, dbgen.FormerGuestInsertParams{Customer: formerGuest, Phone: phone})
	})
}

// Phone gives who is signed in with a token, or "". Concurrent calls share a query.
func (s *Sessions) Phone(ctx context.Context, token string) (string, error) {
	phone, _, err := s.phones.Load(ctx, sha256.Sum256([]byte(token)))
	return phone, err
}

func (s *Sessions) readPhones(ctx context.Context, digests []sessionDigest) (map[sessionDigest]string, error) {
	keys := make([][]byte, len(digests))
	for i := range digests {
		keys[i] = digests[i][:]
	}
	rows, err := s.db.SessionGetMany(ctx, keys)
	phones := make(map[sessionDigest]string, len(rows))
	for _, row := range rows {
		phones[sessionDigest(row.Digest)] = row.Phone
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
	return store.DeleteInBatches(ctx, s.db.SessionPrune)
}
