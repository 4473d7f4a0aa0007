// Package list has what package slices lacks.
package list

// Map converts every item. It gives nil for an empty list.
func Map[From, To any](items []From, convert func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
