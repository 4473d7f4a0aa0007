package store

import "strings"

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// EscapeLike gives the LIKE pattern that matches text alone.
func EscapeLike(text string) string { return likeEscaper.Replace(text) }

// Containing gives the LIKE pattern of all that holds text.
func Containing(text string) string { return "%" + EscapeLike(text) + "%" }
