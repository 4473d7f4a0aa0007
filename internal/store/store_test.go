package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func withParams(dsn, params string) string {
	if strings.Contains(dsn, "?") {
		return dsn + "&" + params
	}
	return dsn + "?" + params
}

func TestSessionOverridesTheDSN(t *testing.T) {
	db := testdb.Open(t, withParams(testdb.DSN(t), "time_zone=%27%2B09%3A00%27&sql_mode=%27%27&autocommit=0&clientFoundRows=true&charset=latin1&loc=Local"))
	got := testdb.Value[string](t, db, "SELECT CONCAT_WS(' ', @@time_zone, @@sql_mode LIKE '%STRICT_ALL%', @@autocommit + 0, @@wait_timeout, @@character_set_client, @@eq_range_index_dive_limit)")
	if want := "+00:00 1 1 3 utf8mb4 0"; got != want {
		t.Errorf("session is %q, want %q", got, want)
	}
	testdb.Exec(t, db, "INSERT INTO catalog VALUES (1)")
	result, err := db.Conn().ExecContext(t.Context(), "UPDATE catalog SET only_row = 1")
	if err != nil {
		t.Fatal(err)
	}
	if n, _ := result.RowsAffected(); n != 0 {
		t.Errorf("an update that changed nothing affected %d rows", n)
	}
}

func TestTransactRetriesConflictsOnly(t *testing.T) {
	db := testdb.New(t)
	attempts := 0
	err := db.Transact(t.Context(), func(tx *store.Tx) error {
		attempts++
		if _, err := tx.Conn().ExecContext(t.Context(), "INSERT INTO catalog VALUES (?)", attempts); err != nil || attempts == 3 {
			return err
		}
		return fmt.Errorf("wrapped: %w", store.ErrConflict)
	})
	if kept := testdb.Value[string](t, db, "SELECT GROUP_CONCAT(only_row) FROM catalog"); err != nil || kept != "3" || db.Stats.Conflicts.Load() != 2 {
		t.Errorf("err %v, rows %s, conflicts %d; want the third attempt alone", err, kept, db.Stats.Conflicts.Load())
	}

	broken := errors.New("broken")
	attempts = 0
	err = db.Transact(t.Context(), func(*store.Tx) error { attempts++; return broken })
	if !errors.Is(err, broken) || attempts != 1 || store.Refusal(err).Code != fault.Internal {
		t.Errorf("got %v after %d attempts", err, attempts)
	}
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	server := testdb.ServerDSN(t)
	server = server[:strings.LastIndex(server, "/")]
	for dsn, want := range map[string]string{
		server + "/":                        "names no database",
		server + "/no_such_shop":            `no database "no_such_shop"`,
		"mysql://me:secret%zz@localhost/db": "percent-encode",
		"me:secret@localhost":               "neither",
	} {
		_, err := store.Open(t.Context(), dsn)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q and no password", dsn, err, want)
		}
	}
}

func TestAFullQueueIsBusyAndNoFailure(t *testing.T) {
	if refusal := store.Refusal(batch.ErrFull); refusal.Code != fault.Busy || refusal.RetryAfter == 0 {
		t.Errorf("got %+v", refusal)
	}
}

func TestServerDescribesItself(t *testing.T) {
	server, err := testdb.New(t).Server(t.Context())
	if err != nil || server.Version == "" || server.ReadOnly {
		t.Errorf("got %+v, %v", server, err)
	}
	if risks := (store.Server{FlushLogAtCommit: 2, Binlog: true}).Risks(); len(risks) != 2 {
		t.Errorf("lax settings gave %q", risks)
	}
	if risks := (store.Server{FlushLogAtCommit: 1}).Risks(); risks != nil {
		t.Errorf("durable settings gave %q", risks)
	}
}
