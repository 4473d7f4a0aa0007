package store

import "context"

// DeleteInBatches repeats a bounded deletion until it falls short of its limit, so that no step holds many rows or lasts long.
func DeleteInBatches(ctx context.Context, step func(ctx context.Context, limit int32) (int64, error)) error {
	const limit = 1000
	for {
		if deleted, err := step(ctx, limit); err != nil || deleted < limit {
			return err
		}
	}
}
