package store

import "strings"

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// Containing gives the LIKE pattern of all that holds text.
func Containing(text string) string { return "%" + likeEscaper.Replace(text) + "%" }
