package recipe

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/shop/shop/internal/lab/sqlscan"
)

// meaning writes out all that a recipe runs, without its lines and comments.
func meaning(r Recipe) string {
	var text strings.Builder
	list := func(heading string, statements ...statement) {
		fmt.Fprintln(&text, heading)
		for _, s := range statements {
			fmt.Fprintln(&text, s.second, s.condition, s.text)
		}
	}
	list("setup", r.setup...)
	for _, s := range r.scripts {
		list(fmt.Sprint(s.name, s.count), s.body...)
		list("finally", s.finally...)
	}
	for _, c := range r.checks {
		list("check", c.query)
	}
	return text.String()
}

func FuzzParse(f *testing.F) {
	f.Add(shipped("lease-fenced").Source)
	f.Add(shipped("release-early").Source)
	f.Add(shipped("mutex").Source)
	f.Add("-- setup\nDELIMITER //\nCREATE PROCEDURE p() BEGIN DO 1; END//\nDELIMITER ;\n-- session s x2\nCALL p(@a);\nDO GET_LOCK(GET_LOCK(" + ";" + anyEnding)
	f.Add(twoOf + "SELECT 'a;" + anyEnding)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := Parse("", text)
		if err != nil {
			wrong, ok := errors.AsType[*Mistake](err)
			if !ok || wrong.Line < 1 || wrong.Line > 1+strings.Count(text, "\n")+strings.Count(text, "\r") {
				t.Fatalf("%v is not a mistake on a line of the file", err)
			}
			return
		}
		if count := r.sessionCount(); count < 1 || count > MaxSessions || len(r.checks) == 0 {
			t.Fatalf("it has %d sessions and %d checks", count, len(r.checks))
		}
		for _, s := range r.sessionStatements() {
			if sql, _ := s.withLockPrefix("p"); len(sql) < len(s.sql) || strings.ContainsFunc(s.text, unicode.IsControl) {
				t.Fatalf("%q became %q, shown as %q", s.sql, sql, s.text)
			}
			if s.condition == "" && slices.ContainsFunc(s.tokens, func(t sqlscan.Token) bool { return t.Kind == sqlscan.Unclosed }) {
				t.Fatalf("%q ends inside a quote or a comment", s.sql)
			}
		}
		for how, saved := range map[string]string{
			"Windows' line ends":  "\uFEFF" + strings.ReplaceAll(r.Source, "\n", "\r\n"),
			"a comment above it":  "# A note; it's no SQL\n\n" + r.Source,
			"a line end after it": r.Source + "\n",
		} {
			if again, err := Parse("", saved); len(saved) <= MaxBytes && (err != nil || meaning(again) != meaning(r)) {
				t.Fatalf("with %s it is\n%s%v\nand not\n%s", how, meaning(again), err, meaning(r))
			}
		}
	})
}

func FuzzLiteral(f *testing.F) {
	f.Add(`it's \'; -- `)
	f.Add("\xff\n")
	f.Fuzz(func(t *testing.T, value string) {
		sql := sqlscan.Literal(value)
		tokens := sqlscan.Scan(strings.TrimPrefix(sql, "x") + ";")
		if len(tokens) != 2 || tokens[0].Kind != sqlscan.String || strings.ContainsFunc(sql, unicode.IsControl) {
			t.Fatalf("%q is written %s, which is not one string", value, sql)
		}
	})
}
