package layout

import (
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

// The files are committed to a local repository, which git is told to use for the module's URL.
func TestGoInstallFromAGitURL(t *testing.T) {
	folder := t.TempDir()
	repository, env := filepath.Join(folder, "shop.git"), os.Environ()
	run := func(dir string, command ...string) string {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, &stderr)
		}
		return strings.TrimSpace(string(out))
	}
	modules := run(".", "go", "env", "GOMODCACHE")
	env = append(env,
		"GIT_CONFIG_GLOBAL="+filepath.Join(folder, "gitconfig"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GOPRIVATE="+path.Dir(module), "GONOPROXY="+path.Dir(module), "GOSUMDB=off", "GOBIN="+folder,
		"GOPROXY=file://"+modules+"/cache/download,"+run(".", "go", "env", "GOPROXY"))
	run(folder, "git", "config", "--global", "url.file://"+repository+".insteadOf", "https://"+module)
	run(folder, "git", "init", "--bare", repository)
	git := []string{"git", "--git-dir=" + repository, "--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@example.com"}
	run("../../..", append(git, "add", ".")...)
	run("../../..", append(git, "commit", "-m", "Test")...)
	commit := run(repository, "git", "rev-parse", "HEAD")

	borrowModuleCache(t, modules)
	run(folder, "go", "install", "-ldflags=-s -w", module+"/cmd/shop@"+commit)
	if said := run(folder, filepath.Join(folder, "shop"), "version"); !strings.Contains(said, commit[:12]) {
		t.Errorf("the installed shop says %q, want commit %s", said, commit)
	}
}

// borrowModuleCache removes this module from the cache after the test. A cache of
// the test's own would move every dependency, and so have them all compiled again.
func borrowModuleCache(t *testing.T, modules string) {
	t.Helper()
	turn := flock.New(filepath.Join(os.TempDir(), "shop-install-test.lock"))
	if err := turn.Lock(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		paths := []string{filepath.Join(modules, path.Dir(module)), filepath.Join(modules, "cache/download", path.Dir(module))}
		clones, err := filepath.Glob(filepath.Join(modules, "cache/vcs/*.info"))
		for _, info := range clones {
			if origin, _ := os.ReadFile(info); strings.HasSuffix(string(origin), module) {
				clone := strings.TrimSuffix(info, ".info")
				paths = append(paths, info, clone, clone+".lock")
			}
		}
		for _, path := range paths {
			_ = exec.Command("chmod", "-R", "u+w", path).Run() // go makes modules read-only; RemoveAll reports a failure
			err = errors.Join(err, os.RemoveAll(path))
		}
		if err := errors.Join(err, turn.Close()); err != nil {
			t.Error(err)
		}
	})
}
