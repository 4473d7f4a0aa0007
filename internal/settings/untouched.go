package settings

import "reflect"

// Untouched reports whether the settings are still those of a new shop.
func (s Settings) Untouched() bool { return reflect.DeepEqual(s, defaults) }
