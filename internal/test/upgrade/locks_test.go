package upgrade

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestLockCommandsRefuseAShopThatIsNotMigrated(t *testing.T) {
	dsn := Load(t)
	for _, args := range [][]string{{"lock", "run", "--dsn=" + dsn, "nightly", "--", "true"}, {"lock", "list", "--dsn=" + dsn}} {
		if got := shoptest.Run(t, args...); got.Code != 1 || !strings.Contains(got.Stderr, "shop migrate") {
			t.Errorf("%s: %+v", args[1], got)
		}
	}
	const state = `SELECT CONCAT(version, ' ', (SELECT COUNT(*) FROM information_schema.tables
		WHERE table_schema = DATABASE() AND table_name LIKE 'mysqllock%')) FROM schema_migrations`
	if got := testdb.Value[string](t, testdb.Open(t, dsn), state); got != "8 0" {
		t.Errorf("the version and the number of lock tables are %s, want 8 0", got)
	}
}

// The released command writes to a file for as long as it runs. The new one looks whether that file still grows.
func TestReleasedHolderNeverSharesANameWithANewOne(t *testing.T) {
	for kind, rounds := range map[string]int{"unique-index": 1200, "for-update": 60} { // the migration waits for a for-update holder
		t.Run(kind, func(t *testing.T) {
			dsn, file := Load(t), filepath.Join(t.TempDir(), "alive")
			old := shoptest.Released(t, "lock", "run", "--dsn="+dsn, "--ttl=6s", "--kind="+kind, "report", "--", "sh", "-c",
				fmt.Sprintf(`trap '' TERM; echo >>"$0"; echo $SHOP_LOCK_TOKEN; for i in $(seq %d); do echo >>"$0"; sleep 0.05; done`, rounds), file)
			out, err := old.StdoutPipe()
			must(t, err)
			must(t, old.Start())
			t.Cleanup(func() { _ = old.Process.Kill(); _ = old.Wait() })
			var oldToken int64
			_, err = fmt.Fscan(bufio.NewReader(out), &oldToken)
			must(t, err)

			if got := shoptest.Run(t, "migrate", "--dsn="+dsn); got.Code != 0 {
				t.Fatalf("migrate: %+v", got)
			}
			got := shoptest.Run(t, "lock", "run", "--dsn="+dsn, "--wait=1m", "report", "--", "sh", "-c", `: >"$0"; sleep 0.5; echo $SHOP_LOCK_TOKEN`, file)
			if token, err := strconv.ParseInt(strings.TrimSpace(got.Stdout), 10, 64); err != nil || token <= oldToken {
				t.Errorf("got %+v, want a token above %d", got, oldToken)
			}
			if written, err := os.ReadFile(file); err != nil || len(written) > 0 {
				t.Errorf("the released command wrote %d lines under the new one's lock: %v", len(written), err)
			}
		})
	}
}
