package recipe

import (
	"fmt"
	"slices"
	"strings"
)

// A Level is an isolation level.
type Level string

// The isolation levels.
const (
	ReadUncommitted Level = "read-uncommitted"
	ReadCommitted   Level = "read-committed"
	RepeatableRead  Level = "repeatable-read"
	Serializable    Level = "serializable"
)

// Levels lists them from the weakest.
var Levels = []Level{ReadUncommitted, ReadCommitted, RepeatableRead, Serializable}

// ParseLevel also takes SQL's own spelling.
func ParseLevel(text string) (Level, error) {
	level := Level(strings.NewReplacer(" ", "-", "_", "-").Replace(strings.ToLower(text)))
	if !slices.Contains(Levels, level) {
		return "", fmt.Errorf("must be read-uncommitted, read-committed, repeatable-read or serializable, not %.30q", text)
	}
	return level, nil
}

// SQL is the level as SQL spells it.
func (l Level) SQL() string { return strings.ToUpper(strings.ReplaceAll(string(l), "-", " ")) }
