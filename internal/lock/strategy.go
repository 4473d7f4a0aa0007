package lock

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shop/shop/internal/fault"
)

// ByStrategy holds what serves an endpoint under each of its strategies.
type ByStrategy[T any] struct {
	endpoint, defaultName string
	names                 []string
	All                   []T
}

// NewByStrategy indexes all by name. The default is the one named defaultName, or the first if that is "".
func NewByStrategy[T any](endpoint, defaultName string, all []T, name func(T) string) (ByStrategy[T], error) {
	s := ByStrategy[T]{endpoint: endpoint, defaultName: cmp.Or(defaultName, name(all[0])), All: all}
	for _, one := range all {
		s.names = append(s.names, name(one))
	}
	_, err := s.Pick("")
	return s, err
}

// Pick finds a strategy by its name; "" is the default one.
func (s ByStrategy[T]) Pick(name string) (picked T, err error) {
	name = cmp.Or(name, s.defaultName)
	if i := slices.Index(s.names, name); i >= 0 {
		return s.All[i], nil
	}
	return picked, fault.Invalid("strategy", "%.64q is not a safe strategy for %s; use one of %s", name, s.endpoint, strings.Join(s.names, ", "))
}

// Default gives the default one.
func (s ByStrategy[T]) Default() T { return s.All[slices.Index(s.names, s.defaultName)] }
