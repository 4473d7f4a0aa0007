package order

import "context"

// A CustomerKey is a customer's idempotency key.
type CustomerKey struct{ Customer, Key string }

// ByKeys gives the orders that keys have made. A key that has made none is left out.
func (s *Service) ByKeys(ctx context.Context, keys []CustomerKey) (map[CustomerKey]Order, error) {
	asked, digests := make(map[requestKey]CustomerKey, len(keys)), make([][]byte, len(keys))
	for i, key := range keys {
		digest, _ := (&Request{Customer: key.Customer, Key: key.Key}).digests()
		asked[digest], digests[i] = key, digest[:]
	}
	rows, err := s.db.OrdersByKey(ctx, digests)
	if err != nil {
		return nil, err
	}
	found, err := FromRows(ctx, s.db, rows)
	orders := make(map[CustomerKey]Order, len(rows))
	for i, o := range found {
		orders[asked[requestKey(rows[i].RequestKey)]] = o
	}
	return orders, err
}
