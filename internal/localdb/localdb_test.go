package localdb

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestServerIsPrivateAndDurable(t *testing.T) {
	t.Parallel()
	dir := newFolder(t)
	check(t, os.MkdirAll(filepath.Join(dir, "lost+found"), 0o755))
	srv := mustOpen(t, dir)

	if want := must(Find(t.Context())).Flavor; srv.Flavor() != want {
		t.Errorf("flavor %q, want %q", srv.Flavor(), want)
	}
	for expression, want := range map[string]string{
		"DATABASE()":                                  "shop",
		"@@skip_networking + 0":                       "1",
		"@@innodb_flush_log_at_trx_commit":            "1",
		"CONCAT(@@innodb_doublewrite) IN ('ON', '1')": "1",
		"@@innodb_buffer_pool_size":                   "1073741824",
		"@@max_connections >= 8 * 64":                 "1",
	} {
		wantQuery(t, srv.DSN(), want, "SELECT "+expression)
	}
	addRow(t, srv.DSN(), 1)
	for _, path := range []string{dir, filepath.Dir(srv.Socket()), folder(dir).path(serverLog), folder(dir).dataDir(srv.Flavor()) + "/shop/t.ibd"} {
		if mode := must(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}

	check(t, srv.Close())
	wantStopped(t, dir)

	link := filepath.Join(t.TempDir(), "link")
	check(t, os.Symlink(dir, link))
	again := mustOpen(t, link)
	if again.DSN() != srv.DSN() {
		t.Errorf("the DSN changed from %s to %s", srv.DSN(), again.DSN())
	}
	addRow(t, again.DSN(), 2)
}

// A crash makes the server search its folder for tablespaces, which is where odd paths hurt.
func TestKilledServerComesBackInAnAwkwardPath(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(newFolder(t), ".hidden", strings.Repeat("long ", 30), "new\nline", `a@b:c;d(é)"'*?\n $x #%-`)
	srv := mustOpen(t, dir)
	addRow(t, srv.DSN(), 1)
	if got := must(os.Readlink(filepath.Join(dir, "mysql.sock"))); got != srv.Socket() {
		t.Errorf("mysql.sock links to %s, want %s", got, srv.Socket())
	}

	pid := must(srv.PID())
	check(t, syscall.Kill(pid, syscall.SIGKILL))
	awaitExit(t, pid)
	eventually(t, "the server is back", func() bool {
		_, err := query(srv.DSN(), "SELECT 1")
		return err == nil
	})
	addRow(t, srv.DSN(), 2)

	check(t, srv.Close())
	wantStopped(t, dir)
	if exists(filepath.Dir(srv.Socket())) {
		t.Errorf("%s was left behind", filepath.Dir(srv.Socket()))
	}
}

// The steps share a folder because making one takes seconds. Each adds a row,
// and so checks that the steps before it lost none.
func TestProcessesShareAFolder(t *testing.T) {
	t.Parallel()
	dir := newFolder(t)
	rows := 0
	step := func(name string, f func(t *testing.T, write func(dsn string))) {
		ok := t.Run(name, func(t *testing.T) {
			f(t, func(dsn string) { rows++; addRow(t, dsn, rows) })
			wantStopped(t, dir)
		})
		if !ok {
			t.FailNow()
		}
	}

	step("all start and leave at once", func(t *testing.T, write func(string)) {
		users := []*user{startUser(t, dir), startUser(t, dir), startUser(t, dir), startUser(t, dir)}
		pids := map[int]bool{}
		for _, u := range users {
			dsn, pid := u.opened(t)
			pids[pid] = true
			write(dsn)
		}
		if len(pids) != 1 {
			t.Errorf("servers %v, want one", pids)
		}
		for _, u := range users {
			check(t, u.input.Close())
		}
		for _, u := range users {
			u.quit(t)
		}
	})

	step("the server outlasts all but the last", func(t *testing.T, write func(string)) {
		starter := startUser(t, dir)
		dsn, pid := starter.opened(t)
		// Joining a running server takes no server program.
		guest := startUser(t, dir, func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, BinaryEnv+"=/no/such/mysqld") })
		guest.opened(t)
		guest.quit(t)
		write(dsn)

		last := mustOpen(t, dir)
		supervisor := starter.supervisorPID(t)
		starter.kill(t)
		awaitExit(t, supervisor)
		write(dsn)
		if got := must(last.PID()); got != pid {
			t.Errorf("server %d was replaced by %d", pid, got)
		}
		check(t, last.Close())
	})

	step("Ctrl-C leaves the server to its user", func(t *testing.T, write func(string)) {
		u := startUser(t, dir)
		dsn, server := u.opened(t)
		for _, pid := range []int{server, u.supervisorPID(t)} {
			if must(syscall.Getpgid(pid)) == u.Process.Pid {
				t.Errorf("process %d would get the terminal's signals", pid)
			}
		}
		check(t, syscall.Kill(-u.Process.Pid, syscall.SIGINT))
		write(dsn)
		u.quit(t)
	})

	step("killing the last user stops the server", func(t *testing.T, write func(string)) {
		u := startUser(t, dir)
		dsn, server := u.opened(t)
		write(dsn)
		supervisor := u.supervisorPID(t)
		u.kill(t)
		awaitExit(t, server)
		awaitExit(t, supervisor)
	})

	step("a killed user can come straight back", func(t *testing.T, write func(string)) {
		u := startUser(t, dir)
		u.opened(t)
		u.kill(t)
		srv := mustOpen(t, dir)
		write(srv.DSN())
		check(t, srv.Close())
	})

	step("an orphaned server is adopted", func(t *testing.T, write func(string)) {
		u := startUser(t, dir)
		_, orphan := u.opened(t)
		check(t, syscall.Kill(u.supervisorPID(t), syscall.SIGKILL))
		u.kill(t)

		heir := startUser(t, dir)
		dsn, pid := heir.opened(t)
		if pid != orphan {
			t.Errorf("server %d was replaced by %d", orphan, pid)
		}
		write(dsn)
		// Even without its supervisor, a user stops the server as it leaves.
		check(t, syscall.Kill(heir.supervisorPID(t), syscall.SIGKILL))
		heir.quit(t)
	})

	step("everything dies at once", func(t *testing.T, write func(string)) {
		u := startUser(t, dir)
		dsn, server := u.opened(t)
		write(dsn)
		check(t, syscall.Kill(u.supervisorPID(t), syscall.SIGKILL))
		check(t, syscall.Kill(server, syscall.SIGKILL))
		u.kill(t)
		awaitExit(t, server)

		srv := mustOpen(t, dir)
		write(srv.DSN())
		check(t, srv.Close())
	})
}

func TestInterruptedFirstStartRecovers(t *testing.T) {
	t.Parallel()
	dir := newFolder(t)
	f := folder(dir)
	halfMade := func() bool { return exists(f.path(initDir) + "/ibdata1") }

	// First a crash of every process.
	u := startUser(t, dir)
	eventually(t, "initialization has begun", halfMade)
	lock := must(f.openFile(serverLock))
	defer lock.Close()
	installer := must((&folderUse{server: lock}).serverPID())
	check(t, syscall.Kill(-installer, syscall.SIGSTOP))
	check(t, syscall.Kill(u.supervisorPID(t), syscall.SIGKILL))
	check(t, syscall.Kill(-installer, syscall.SIGKILL))
	u.kill(t)
	if f.flavor() != "" {
		t.Fatal("initialization ended before it could be interrupted")
	}

	// Then a caller that gives up.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opened := make(chan error, 1)
	go func() {
		_, err := Open(ctx, dir)
		opened <- err
	}()
	eventually(t, "initialization has begun again", func() bool {
		pid, err := (&folderUse{server: lock}).serverPID()
		return err == nil && pid != installer
	})
	cancel()
	if err := <-opened; !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want context.Canceled", err)
	}
	wantStopped(t, dir)

	srv := mustOpen(t, dir)
	addRow(t, srv.DSN(), 1)

	// The server must not outlive its folder either.
	pid := must(srv.PID())
	check(t, os.RemoveAll(dir))
	check(t, srv.Close())
	awaitExit(t, pid)
}

func TestRunsWithoutRoot(t *testing.T) {
	t.Parallel()
	dir := newFolder(t)
	var adjust []func(*exec.Cmd)
	if os.Geteuid() == 0 {
		adjust = append(adjust, asNobody(t, filepath.Dir(dir)))
	}
	u := startUser(t, dir, adjust...)
	dsn, _ := u.opened(t)
	addRow(t, dsn, 1)
	if uid := must(os.Stat(folder(dir).dataDir(folder(dir).flavor()))).Sys().(*syscall.Stat_t).Uid; uid == 0 {
		t.Error("the server's files belong to root")
	}
	u.quit(t)

	// Root would leave files that the owner cannot open. Nor may a user have root's folders.
	foreign := "/"
	if os.Geteuid() == 0 {
		foreign = dir
	}
	wantError(t, folder(foreign).checkOurs(), "belongs to another user")
}

// asNobody gives home to an unprivileged user, with copies of the programs that it cannot reach.
func asNobody(t *testing.T, home string) func(*exec.Cmd) {
	t.Helper()
	const nobody = 65534
	credential := &syscall.Credential{Uid: nobody, Gid: nobody}
	check(t, os.Chmod(filepath.Dir(home), 0o755))
	check(t, os.Chown(home, nobody, nobody))
	copyHome := func(path string) string {
		// Hard links are quicker, where the file system allows them.
		if exec.Command("cp", "-al", path, home).Run() != nil {
			check(t, exec.Command("cp", "-af", path, home).Run())
		}
		return filepath.Join(home, filepath.Base(path))
	}

	server := must(Find(t.Context())).Path
	probe := exec.Command(server, "--version")
	probe.SysProcAttr = &syscall.SysProcAttr{Credential: credential}
	if errors.Is(probe.Run(), os.ErrPermission) {
		prefix := filepath.Dir(filepath.Dir(server))
		server = copyHome(prefix) + strings.TrimPrefix(server, prefix)
	}
	self := copyHome(must(os.Executable()))
	return func(cmd *exec.Cmd) {
		cmd.Path, cmd.Dir, cmd.SysProcAttr.Credential = self, home, credential
		cmd.Env = append(cmd.Env, BinaryEnv+"="+server)
	}
}
