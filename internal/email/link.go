package email

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/shop/shop/internal/order"
)

// KeyLength is that of the key in a link: 128 bits in hex.
const KeyLength = 32

// link gives the address that opens an order in any browser.
func (s *Service) link(ctx context.Context, o *order.Order) (string, error) {
	if s.NoLinks {
		return "", nil
	}
	key, err := s.keyOf(ctx, o)
	return s.Site + "/orders/" + o.ID + "/open?key=" + key, err
}

// keyOf signs the address too, so correcting or erasing it ends the links that were sent there.
func (s *Service) keyOf(ctx context.Context, o *order.Order) (string, error) {
	return s.sign(ctx, "link "+o.ID+" "+o.Email)
}

// Opens reports whether one of keys is from a link to the order.
func (s *Service) Opens(ctx context.Context, o *order.Order, keys []string) (bool, error) {
	if o.Email == "" || len(keys) == 0 {
		return false, nil
	}
	right, err := s.keyOf(ctx, o)
	return err == nil && slices.ContainsFunc(keys, func(key string) bool { return hmac.Equal([]byte(key), []byte(right)) }), err
}

// sign gives a digest of text under the shop's secret, which the first node to need it makes.
func (s *Service) sign(ctx context.Context, text string) (string, error) {
	if s.secret.Load() == nil {
		proposed := make([]byte, sha256.Size)
		_, _ = rand.Read(proposed) // never fails
		if err := s.DB.EmailSecretInsert(ctx, proposed); err != nil {
			return "", err
		}
		stored, err := s.DB.EmailSecretGet(ctx)
		if err != nil {
			return "", err
		}
		s.secret.Store(&stored)
	}
	mac := hmac.New(sha256.New, *s.secret.Load())
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil)[:KeyLength/2]), nil
}
