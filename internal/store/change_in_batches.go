package store

import "context"

// ChangeInBatches repeats a bounded DELETE or UPDATE until it falls short of its limit, so that no step holds many rows or lasts long.
func ChangeInBatches(ctx context.Context, step func(ctx context.Context, limit int32) (int64, error)) error {
	const limit = 1000
	for {
		if changed, err := step(ctx, limit); err != nil || changed < limit {
			return err
		}
	}
}
