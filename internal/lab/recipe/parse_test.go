package recipe

import (
	"strings"
	"testing"
)

const (
	setup     = "-- setup\nCREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0), (2, 0);\n"
	twoOf     = setup + "-- session s x2\n"
	anyEnding = "\n-- check anything\nSELECT TRUE;\n"
)

var mistakes = map[string]string{
	"":                                  "line 1: there is no session",
	"SELECT 1;":                         "line 1: put `-- setup`",
	"\xff":                              "line 1: the file is not UTF-8",
	twoOf + "DO 1;":                     "line 4: there is no check",
	twoOf + "SELECT 'a;" + anyEnding:    "line 4: this quote or comment is never closed",
	twoOf + "DO 1" + anyEnding:          "line 4: this statement needs a ;",
	twoOf + "SELEC 1;" + anyEnding:      `line 4: "SELEC 1" is not a statement`,
	twoOf + "BEGIN;\nDO 1;" + anyEnding: "line 4: session s never ends this transaction",
	twoOf + "DO 1;\n-- stop if 1" + anyEnding:                         "line 5: write `-- stop unless EXPRESSION`",
	twoOf + "SET @left = 1;\n--stop unless @lefr" + anyEnding:         "line 5: session s never sets @lefr",
	twoOf + "DO 1;\n-- finally\n-- retry unless 1" + anyEnding:        "line 6: `-- retry` belongs in a session, before",
	twoOf + "DO 1;\n-- check it\n-- check more\nSELECT 1":             "line 5: this check has no SELECT",
	twoOf + "DO 1;\n-- check it\nDELETE FROM t":                       "line 6: the check that begins on line 5 must be one SELECT",
	twoOf + "SET @a = 1;\n-- check it\nSELECT @a":                     "line 6: a check cannot see a session's @a",
	twoOf + "DROP TABLE t;" + anyEnding:                               "line 4: DROP belongs under `-- setup`",
	twoOf + "-- connection 3" + anyEnding:                             "line 4: write `-- connection 1`",
	twoOf + anyEnding:                                                 "line 3: session s must have 1 to 100 statements",
	setup + "-- session s x9\nDO 1;" + anyEnding:                      "line 3: a recipe has 2 to 8 sessions",
	twoOf + "DO 1;\n-- sesion b x2\nDO 1;" + anyEnding:                `line 5: "-- sesion b x2" is nearly`,
	twoOf + "DO 1;\n-- === session b ===\nDO 1;" + anyEnding:          `line 5: "-- === session b ===" is nearly`,
	twoOf + "DO 1;\n-- stpp unless @rows = 1" + anyEnding:             `line 5: "-- stpp unless @rows = 1" is nearly`,
	twoOf + "DO 1;\n--\u00a0stop unless 1" + anyEnding:                `line 5: "--\u00a0stop unless 1" is nearly`,
	twoOf + "DO 1;\n-- \u200bconnection 2" + anyEnding:                `line 5: "-- \u200bconnection 2" is nearly`,
	twoOf + "DO 1;\n-- finally unlock\nDO 1;" + anyEnding:             `line 5: "-- finally unlock" is nearly`,
	twoOf + "DO 1;\n-- stop unless FOUND_ROWS()" + anyEnding:          "line 5: write @rows",
	setup + "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;": "line 3: the sessions would not get this level",
	setup + "USE shop;":                                               "line 3: leave this statement out",
	setup + "DROP DATABASE shop;":                                     "line 3: leave this statement out",
	setup + "/*!40101 SET GLOBAL max_connections = 1 */;":             "line 3: a recipe may not change the server",
	strings.Repeat("#", MaxBytes+1):                                   "line 1: the file is larger",
}

func TestAMistakeNamesItsLine(t *testing.T) {
	for text, want := range mistakes {
		if _, err := Parse("", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.200q: got %v, want %s", text, err, want)
		}
	}
}

func TestAFileMeansTheSameHoweverItWasSaved(t *testing.T) {
	const clean = twoOf + "UPDATE t SET n = LENGTH('a;\\'-- check') WHERE id = 1;\n-- stop unless @rows = 1\n-- finally\nDO 1;" + anyEnding
	outline := func(r Recipe) (texts string) {
		for _, s := range r.sessionStatements() {
			texts += s.text + "|"
		}
		return texts
	}
	want := `UPDATE t SET n = LENGTH('a;\'-- check') WHERE id = 1|stop unless @rows = 1|DO 1|`
	for _, text := range []string{
		clean, "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", " \n\n\t"),
		strings.NewReplacer("-- setup", "--SETUP:", "-- session s x2", "-- Session s X 2", "-- stop unless @rows = 1", "--Stop Unless @rows = 1;").Replace(clean),
		strings.Replace(clean, " WHERE", " -- it's a comment;\n # and another\n WHERE", 1),
	} {
		if r := mustParse(t, text); outline(r) != want || r.sessionCount() != 2 || len(r.setup) != 2 {
			t.Errorf("%q gives %s", text, outline(r))
		}
	}
}
