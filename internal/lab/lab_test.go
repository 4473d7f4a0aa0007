package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/shop/shop/internal/lab/scratch"
	"github.com/shop/shop/internal/test/testdb"
)

func TestTheShopsDatabaseIsLeftAloneAndTheScratchOneDropped(t *testing.T) {
	t.Parallel()
	dsn := testdb.Blank(t)
	var name string
	must(t, With(t.Context(), dsn, func(l *Lab) error {
		race(t, l, smallPlan(&oversell, named("none")))
		if name = l.Database(); !databaseExists(t, name) || !strings.HasPrefix(name, scratch.Prefix) {
			t.Errorf("the race ran in %q", name)
		}
		return nil
	}))
	tables := testdb.Value[int](t, testdb.Open(t, dsn), "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE()")
	if databaseExists(t, name) || tables != 0 {
		t.Errorf("%s is still there, or the DSN's own database got %d tables", name, tables)
	}
}

func TestAnInterruptionDropsTheDatabase(t *testing.T) {
	t.Parallel()
	for what, run := range map[string]func(context.Context, *Lab, func()) error{
		"race": func(ctx context.Context, l *Lab, interrupt func()) error {
			plan := smallPlan(&oversell, named("for-update"))
			plan.Buyers, plan.Stock = Widest.Buyers, Widest.Stock
			_, err := l.Race(ctx, plan, watch(func(p Progress) {
				if p.Calls > 0 {
					interrupt()
				}
			}))
			return err
		},
		"timeline": func(ctx context.Context, l *Lab, interrupt func()) error {
			e, calls := oversell.encounter, 0
			e.call = func(w workload, i int) call {
				if calls++; calls == 6 { // so the interruption comes during the third run, or soon after
					time.AfterFunc(20*time.Millisecond, interrupt)
				}
				return w.call(i)
			}
			c := Contender{Strategy: oversell.Strategies[2], Scenario: &oversell}
			_, err := l.search(ctx, e, c, c)
			<-ctx.Done()
			return cmp.Or(err, ctx.Err())
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		var name string
		err := With(ctx, testdb.ServerDSN(t), func(l *Lab) error {
			name = l.Database()
			return run(ctx, l, cancel)
		})
		if cancel(); !errors.Is(err, context.Canceled) || databaseExists(t, name) {
			t.Errorf("%s: got %v, or %s is still there", what, err, name)
		}
	}
}

func TestAMissingPrivilegeIsNamed(t *testing.T) {
	t.Parallel()
	root := testdb.New(t)
	for granted, want := range map[string]string{
		"SELECT":       "lacks the DROP privilege",
		"DROP":         "lacks the CREATE privilege",
		"CREATE, DROP": "command denied",
		"CREATE, DROP, SELECT, INSERT, DELETE, INDEX, ALTER": "UPDATE command denied",
		"ALL": "",
	} {
		config, err := mysql.ParseDSN(testdb.DSN(t))
		must(t, err)
		config.User, config.Passwd = "racer_"+rand.Text()[:10], "aA1-"+rand.Text()
		for _, host := range []string{"%", "localhost"} {
			account := "'" + config.User + "'@'" + host + "'"
			testdb.Exec(t, root, "CREATE USER "+account+" IDENTIFIED BY '"+config.Passwd+"'")
			defer testdb.Exec(t, root, "DROP USER "+account)
			testdb.Exec(t, root, "GRANT "+granted+" ON `shop\\_lab\\_%`.* TO "+account)
		}
		err = With(t.Context(), config.FormatDSN(), func(l *Lab) error {
			_, err := l.Race(t.Context(), smallPlan(&oversell, named("cas-batched")), watch(func(Progress) {}))
			return err
		})
		if want == "" {
			must(t, err)
		} else if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "GRANT ALL ON") {
			t.Errorf("with %s: got %v, want %q and the remedy", granted, err, want)
		}
	}
}

func TestNodesTakeNoSettingsFromTheEnvironment(t *testing.T) {
	t.Setenv("SHOP_WEBHOOK_URL", "https://webhooks.invalid/")
	t.Setenv("SHOP_SMS_PROVIDER", "twilio")
	t.Setenv("SHOP_MAX_BATCH", "0")
	withLab(t, func(l *Lab) {
		race(t, l, smallPlan(&oversell, named("cas-batched")))
		race(t, l, smallPlan(&sendSMS, named("cas")))
		all := testdb.Value[int](t, l.setupNode.DB, "SELECT COUNT(*) FROM outbox")
		untouched := testdb.Value[int](t, l.setupNode.DB, "SELECT COUNT(*) FROM outbox WHERE channel = 'code' AND attempts = 0")
		if all != 1 || untouched != 1 {
			t.Errorf("the outbox has %d messages, want only the one code, never tried", all)
		}
	})
}
