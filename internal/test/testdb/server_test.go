package testdb

import "testing"

func TestLeftoversAreDroppedOnlyWhenNoRunUsesThem(t *testing.T) {
	dir := t.TempDir()
	// join opens the server until t ends, and checks for the first run's database.
	join := func(t *testing.T, want int) string {
		t.Helper()
		dsn, release, err := openShared(t.Context(), dir)
		must(t, err)
		t.Cleanup(func() { must(t, release()) })
		const count = "SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name = 'leftover'"
		if got := Value[int](t, Open(t, dsn), count); got != want {
			t.Errorf("found %d databases of the first run, want %d", got, want)
		}
		return dsn
	}

	t.Run("runs that overlap", func(t *testing.T) {
		Exec(t, Open(t, join(t, 0)), "CREATE DATABASE leftover")
		join(t, 1)
	})
	t.Run("a later run", func(t *testing.T) { join(t, 0) })
}
