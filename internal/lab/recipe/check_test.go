package recipe

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/test/testdb"
)

func told(r Report) string {
	text := string(r.Verdict) + r.Finding() + strings.Join(r.Warnings, " ") + r.FailedCheck
	for _, step := range r.Timeline {
		text += "\n" + step.Caller + " " + step.Text + " → " + step.Outcome()
	}
	return text
}

func TestSearches(t *testing.T) {
	t.Parallel()
	const (
		addOne = "UPDATE t SET n = n + 1 WHERE id = 1;\n"
		addTwo = "UPDATE t SET n = n + 1 WHERE id = 2;\n"

		sales        = setup + "CREATE TABLE sale (id SERIAL);\n"
		oneSale      = "\n-- check at most one\nSELECT COUNT(*) <= 1 FROM sale"
		insertIfNone = sales + "-- session s x2\nINSERT INTO sale SELECT NULL FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM sale);" + oneSale
	)
	for name, c := range map[string]struct {
		text  string
		level Level
		want  []string
	}{
		"a deadlock is counted, and is no failure": {
			text: setup + "-- session a\nBEGIN;" + addOne + addTwo + "COMMIT;\n-- session b\nBEGIN;" + addTwo + addOne + "COMMIT;" + anyEnding,
			want: []string{"safe in all", "; 4 deadlock."},
		},
		"a wait names whom it is for": {
			text: twoOf + "BEGIN;" + addOne + "COMMIT;" + anyEnding,
			want: []string{"safe in all 2 ", "B UPDATE t SET n = n + 1 WHERE id = 1 → the row is locked: waits for A\nA COMMIT"},
		},
		"a slow statement is not a wait": {
			text: twoOf + "UPDATE t SET n = n + 1 + SLEEP(0.3) WHERE id = 1;\n-- check both\nSELECT n = 2 FROM t WHERE id = 1",
			want: []string{"safe in all 1 interleaving of"},
		},
		"a named lock is waited for": {text: shipped("get-lock").Source, want: []string{"safe", "the name is locked: waits for A"}},
		"a wait for the session's own connection times out": {
			text: twoOf + "BEGIN;" + addOne + "-- connection 2\n" + addOne + "-- connection 1\nCOMMIT;\n-- check one is added\nSELECT SUM(n) > 0 FROM t",
			want: []string{"broken", "→ lock timeout", "never ran"},
		},
		"retries are bounded": {text: twoOf + addOne + "-- retry unless FALSE\n-- check three tries each\nSELECT SUM(n) = 6 FROM t", want: []string{"safe", "gave up after 3 tries"}},
		"NULL fails a check":  {text: twoOf + addOne + "-- check it\nSELECT NULL", want: []string{"broken", "it (it gave NULL)", "one after another"}},
		"values keep their type on the second connection": {
			text: twoOf + "SELECT 'it''s \\\\', 1.50, NULL INTO @a, @b, @c;\n-- connection 2\n-- stop unless @a = 'it''s \\\\' AND @b = 1.5 AND @c IS NULL\n" + addOne +
				"-- check both got here\nSELECT SUM(n) = 2 FROM t",
			want: []string{"safe"},
		},
		"ids start afresh": {
			text: "-- setup\nCREATE TABLE s (id INT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 100; CREATE TABLE u (id SERIAL);\n-- session a\nINSERT INTO s VALUES ();\n" +
				"-- session b\nINSERT INTO s VALUES (); INSERT INTO u VALUES ();\n-- check ids\nSELECT MAX(id) = 101 AND (SELECT id FROM u) = 1 FROM s",
			want: []string{"safe in all 2 "},
		},
		"a trigger's write is seen": {
			text: setup + "CREATE TABLE s (n INT);\nDELIMITER //\nCREATE TRIGGER g AFTER INSERT ON s FOR EACH ROW BEGIN " + addOne + "END//\nDELIMITER ;\n" +
				"-- session a\nINSERT INTO s VALUES (1);\n-- session b\nUPDATE t SET n = n * 5;\n-- check a went first\nSELECT SUM(n) = 5 FROM t",
			want: []string{"broken in "},
		},
		"a foreign key's cascade is seen": {
			text: setup + "CREATE TABLE c (id INT, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO c VALUES (1); CREATE TABLE seen (n INT);\n" +
				"-- session a\nSELECT COUNT(*) INTO @n FROM c; INSERT INTO seen VALUES (@n);\n-- session b\nDELETE FROM t;\n-- check a went first\nSELECT n = 1 FROM seen",
			want: []string{"broken in 1 of 3 "},
		},
		"a write that looks first can miss one that has yet to commit": {
			text: insertIfNone, level: ReadCommitted, want: []string{"broken", "B COMMIT /* autocommit */"},
		},
		"gap locks make the same write safe": {text: insertIfNone, want: []string{"safe in all 2 "}},
		"so can a trigger": {
			text: sales + "DELIMITER //\nCREATE TRIGGER g BEFORE INSERT ON sale FOR EACH ROW BEGIN\n" +
				"DECLARE sold INT; SELECT COUNT(*) INTO sold FROM sale; IF sold > 0 THEN SIGNAL SQLSTATE '45000'; END IF; END//\n" +
				"DELIMITER ;\n-- session s x2\nINSERT INTO sale VALUES ();" + oneSale,
			level: ReadCommitted, want: []string{"broken"},
		},
		"an autocommit keeps the count of rows": {
			text: sales + "-- session s x2\nUPDATE t SET n = n + (SELECT 1) WHERE id = 1;\n-- stop unless @rows = 1\nINSERT INTO sale VALUES ();" + oneSale,
			want: []string{"broken"},
		},
		"a procedure is not searched, so it is not safe": {
			text: setup + "CREATE PROCEDURE p() " + addOne + "-- session s x2\nCALL p();" + anyEnding,
			want: []string{"incomplete", "the CALL on line 5 runs as one step"},
		},
		"ROW_COUNT counts the session's own statement": {
			text: sales + "-- session s x2\n" + addOne + "INSERT INTO sale SELECT @session FROM DUAL WHERE ROW_COUNT() = 1;" + oneSale,
			want: []string{"broken"},
		},
		"LAST_INSERT_ID starts afresh": {
			text: sales + "-- session a\n-- stop unless LAST_INSERT_ID() = 0\nINSERT INTO sale VALUES ();\n-- session b\nINSERT INTO sale VALUES ();\n" +
				"-- check both\nSELECT COUNT(*) = 2 FROM sale",
			want: []string{"safe in all 2 "},
		},
		"a wait for the next id is a wait": {
			text: "-- setup\nCREATE TABLE seat (id SERIAL, n INT UNIQUE);\n-- session s x3\nBEGIN; INSERT INTO seat (n) SELECT 1; COMMIT;" + anyEnding,
			want: []string{"safe in all"},
		},
		"sessions that know their connection are not alike": {
			text: twoOf + "UPDATE t SET n = CONNECTION_ID() WHERE n = 0 ORDER BY id LIMIT 1;\n-- check the lower goes first\nSELECT id = 1 FROM t ORDER BY n LIMIT 1",
			want: []string{"broken in 1 of 2 "},
		},
		"three sessions share and then write": {text: strings.Replace(shipped("none").Source, "x2", "x3", 1), level: Serializable, want: []string{"safe in all"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.level == "" {
				c.level = RepeatableRead
			}
			got := told(mustCheck(t, mustParse(t, c.text), Options{Level: c.level, Timeout: 2 * time.Minute}))
			for _, want := range c.want {
				if !strings.Contains(got, want) {
					t.Errorf("%q is not in\n%s", want, got)
				}
			}
		})
	}
}

func TestWhatTheServerRejectsIsAMistakeAndNoVerdict(t *testing.T) {
	t.Parallel()
	config, err := mysql.ParseDSN(testdb.Blank(t))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		setup + "INSERT INTO t VALUES (1, 1);\n-- session s x2\nDO 1;" + anyEnding:      "line 3: Duplicate entry",
		twoOf + "BEGIN;\nUPDATE t SET n = 1;\nUPDATE t SET m = 1;\nCOMMIT;" + anyEnding: "line 6: Unknown column 'm'",
		twoOf + "DO 1;\n-- stop unless 1 +" + anyEnding:                                 "line 5: You have an error in your SQL syntax",
		twoOf + "DO 1;\n-- check it\nSELECT n = 0 FROM t":                               "line 6: a check must give one value",
		twoOf + "DO 1;\n-- check it\nSELECT COUNT(*) FROM t":                            "line 6: a check must give true or false, not 2",
		twoOf + "DELETE FROM " + config.DBName + ".t;" + anyEnding:                      "line 4: " + config.DBName + " is another database",
		setup + "-- session s\nDO 1;" + anyEnding:                                       "line 3: one session has nothing to race against",
	} {
		_, err := mustParse(t, text).Check(t.Context(), testdb.ServerDSN(t), Options{Level: RepeatableRead})
		if wrong, ok := errors.AsType[*Mistake](err); !ok || !strings.HasPrefix(wrong.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestASearchThatIsCutShortIsNeverSafe(t *testing.T) {
	t.Parallel()
	if got := mustCheck(t, shipped("for-update"), Options{Level: ReadCommitted, Limit: 1}); got.Verdict != Incomplete || got.Schedules != 1 {
		t.Error(told(got))
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got, err := shipped("for-update").Check(ctx, testdb.ServerDSN(t), Options{Level: ReadCommitted, Progress: func(interleave.Result, interleave.Outcome) { cancel() }})
	if err != nil || got.Verdict != Incomplete {
		t.Error(told(got), err)
	}
}

func TestTwoSearchesDoNotShareANamedLock(t *testing.T) {
	t.Parallel()
	// The lock is never released, so the outer search has it while the inner one runs.
	r := mustParse(t, setup+"-- session a\n-- stop unless GET_LOCK('one name', 0)\nUPDATE t SET n = 1;\n-- session b\nDO 1;\n-- check a got it\nSELECT SUM(n) = 2 FROM t")
	var inner Report
	outer := mustCheck(t, r, Options{Level: ReadCommitted, Progress: func(interleave.Result, interleave.Outcome) {
		inner = mustCheck(t, r, Options{Level: ReadCommitted})
	}})
	if outer.Verdict != Safe || inner.Verdict != Safe {
		t.Error(told(outer), told(inner))
	}
}

func TestAUserWhoMayNotSeeWaitsIsToldSo(t *testing.T) {
	t.Parallel()
	root := testdb.New(t)
	config, err := mysql.ParseDSN(testdb.DSN(t))
	if err != nil {
		t.Fatal(err)
	}
	config.User, config.Passwd = "checker_"+rand.Text()[:10], "aA1-"+rand.Text()
	for _, host := range []string{"%", "localhost"} {
		account := fmt.Sprintf("'%s'@'%s'", config.User, host)
		testdb.Exec(t, root, "CREATE USER "+account+" IDENTIFIED BY '"+config.Passwd+"'")
		defer testdb.Exec(t, root, "DROP USER "+account)
		testdb.Exec(t, root, "GRANT ALL ON `shop\\_lab\\_%`.* TO "+account)
	}
	report, err := shipped("none").Check(t.Context(), config.FormatDSN(), Options{Level: ReadCommitted})
	if got := told(report); err != nil || report.Verdict != Broken || !strings.Contains(got, "needs PROCESS") {
		t.Error(got, err)
	}
}

// BenchmarkCheck times whole searches of the sizes that docs/check.md names.
func BenchmarkCheck(b *testing.B) {
	const (
		tables = "-- setup\nCREATE TABLE item (id INT PRIMARY KEY, stock INT); CREATE TABLE wallet (id INT PRIMARY KEY, money INT); CREATE TABLE sale (id SERIAL);\n" +
			"INSERT INTO item VALUES (1, 5); INSERT INTO wallet VALUES (1, 50);\n"
		readItem, readWallet = "SELECT stock INTO @left FROM item WHERE id = 1;\n", "SELECT money INTO @money FROM wallet WHERE id = 1;\n"
		sell                 = "UPDATE item SET stock = @left - 1 WHERE id = 1;\nINSERT INTO sale VALUES ();\n"
		ending               = "COMMIT;\n-- check no sale is lost\nSELECT stock + (SELECT COUNT(*) FROM sale) = 5 FROM item;"
	)
	for name, text := range map[string]string{
		"2x8": tables + "-- session buyer x2\nBEGIN;" + readWallet + readItem + sell + "UPDATE wallet SET money = @money - 1 WHERE id = 1;\n" + readItem + ending,
		"3x6": tables + "-- session buyer x3\nBEGIN;" + readWallet + readItem + sell + ending,
	} {
		for _, level := range Levels {
			b.Run(name+"/"+string(level), func(b *testing.B) {
				for b.Loop() {
					report := mustCheck(b, mustParse(b, text), Options{Level: level})
					if b.ReportMetric(float64(report.Schedules), "interleavings"); report.CutShort != "" {
						b.Error(report.Finding())
					}
				}
			})
		}
	}
}
