package localdb

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	mysqlVersion   = "8.4.2 for Linux on x86_64 (Source distribution)"
	mariadbVersion = "10.11.6-MariaDB-0+deb12u1 for debian-linux-gnu on x86_64 (Debian 12)"
)

// brokenServer makes a mysqld that reports a version and fails at all else, and returns its folder.
func brokenServer(t *testing.T, version string) string {
	t.Helper()
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	script := "#!/bin/sh\ncase $* in *--version) echo 'mysqld  Ver " + version + "' ;; *) echo disk on fire >&2; exit 1 ;; esac\n"
	check(t, os.WriteFile(filepath.Join(dir, "mysqld"), []byte(script), 0o700))
	return dir
}

// madeBy returns a data folder that looks as if flavor had made it.
func madeBy(t *testing.T, flavor Flavor) string {
	t.Helper()
	f := folder(newFolder(t))
	check(t, os.MkdirAll(f.dataDir(flavor), 0o700))
	check(t, os.WriteFile(f.path(usersLock), nil, 0o600))
	return string(f)
}

func TestSearch(t *testing.T) {
	old := brokenServer(t, "5.7.44 for Linux on x86_64 (MySQL Community Server (GPL))")
	oldMaria := brokenServer(t, "10.5.29-MariaDB for Linux on x86_64")
	maria, mysql := brokenServer(t, mariadbVersion), brokenServer(t, mysqlVersion)
	dirs := []string{t.TempDir(), old, oldMaria, maria, mysql}

	for flavor, want := range map[Flavor]Binary{
		"":      {maria + "/mysqld", MariaDB},
		MariaDB: {maria + "/mysqld", MariaDB},
		MySQL:   {mysql + "/mysqld", MySQL},
	} {
		if got, err := search(t.Context(), dirs, flavor); err != nil || got != want {
			t.Errorf("search for %q = %v, %v; want %v", flavor, got, err, want)
		}
	}

	_, err := search(t.Context(), []string{old, maria}, MySQL)
	wantError(t, err, "is MySQL 5.7, and shop needs 8.0 or later", "is MariaDB, but this data folder was made by MySQL")
}

func TestMissingServerNamesTheInstallCommand(t *testing.T) {
	for _, tc := range []struct {
		manager string
		flavor  Flavor
		want    string
	}{
		{"apt-get", "", "apt-get install mariadb-server-core mariadb-client"},
		{"dnf", "", "dnf install mariadb-server"},
		{"micromamba", "", "-c conda-forge mysql-server=8.4"},
		{"brew", "", "brew install mysql@8.4"},
		{"brew", MariaDB, "brew install mariadb"},
	} {
		path := t.TempDir()
		check(t, os.WriteFile(filepath.Join(path, tc.manager), nil, 0o700))
		t.Setenv("PATH", path)
		_, err := search(t.Context(), nil, tc.flavor)
		wantError(t, err, "no usable database server", tc.want, BinaryEnv)
	}
}

func TestOpenExplainsFailure(t *testing.T) {
	mysql, maria := brokenServer(t, mysqlVersion)+"/mysqld", brokenServer(t, mariadbVersion)+"/mysqld"
	for _, tc := range []struct{ name, server, dir, want string }{
		{"wrong path", "/no/such/mysqld", newFolder(t), BinaryEnv},
		{"not a server", "/bin/sh", newFolder(t), "does not report a MySQL or MariaDB version"},
		{"folder of MariaDB", mysql, madeBy(t, MariaDB), "made by MariaDB"},
		{"folder of MySQL", maria, madeBy(t, MySQL), "made by MySQL"},
		{"no installer", maria, newFolder(t), "mariadb-install-db is not installed"},
		{"failed set-up", mysql, newFolder(t), "disk on fire"},
		{"failed start", mysql, madeBy(t, MySQL), "disk on fire"},
		{"path too long", mysql, newFolder(t) + strings.Repeat("/long", 80), "choose a shorter one"},
		{"no folder", mysql, "", "no data folder"},
		{"a file", mysql, mysql, "not a directory"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Setenv(BinaryEnv, tc.server)
			_, err := Open(t.Context(), tc.dir)
			wantError(t, err, tc.want)
		})
	}
}

func TestForeignFolderIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Chmod(dir, 0o755))
	check(t, os.WriteFile(filepath.Join(dir, "holiday.jpg"), nil, 0o644))

	_, err := Open(t.Context(), dir)
	wantError(t, err, "not empty")
	if mode := must(os.Stat(dir)).Mode().Perm(); mode != 0o755 {
		t.Errorf("the mode became %v", mode)
	}
	if entries := must(os.ReadDir(dir)); len(entries) != 1 {
		t.Errorf("the folder now holds %v", entries)
	}
}

func TestSocketFolderMustBePrivate(t *testing.T) {
	for name, plant := range map[string]func(path string) error{
		"a link": func(path string) error { return os.Symlink(t.TempDir(), path) },
		"open to all": func(path string) error {
			check(t, os.Mkdir(path, 0o700))
			return os.Chmod(path, 0o777)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := folder(filepath.Join(newFolder(t), strings.Repeat("x", 110)))
			check(t, plant(f.socketDir()))
			t.Cleanup(func() { check(t, os.Remove(f.socketDir())) }) // fails if Open removed or filled it
			_, err := Open(t.Context(), string(f))
			wantError(t, err, "not a folder private to this user")
		})
	}
}
