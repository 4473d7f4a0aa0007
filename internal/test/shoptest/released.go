package shoptest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const releasedCommit = "fe9d674"

// Released prepares a command of the released binary, which is built once and kept in the user's cache folder.
func Released(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(cache, "shop", "test", "shop-"+releasedCommit)
	if _, err := os.Stat(binary); err != nil {
		const script = `mkdir -p "${3%/*}" && git -C "$(git rev-parse --show-toplevel)" archive -o "$2/source.tar" "$1" && cd "$2" && tar xf source.tar &&
			go build -ldflags='-s -w' -o "$3.$$" ./cmd/shop && mv "$3.$$" "$3"`
		if out, err := exec.Command("sh", "-c", script, "sh", releasedCommit, t.TempDir(), binary).CombinedOutput(); err != nil {
			t.Fatalf("build commit %s, which a shallow clone lacks: %v\n%s", releasedCommit, err, out)
		}
	}
	cmd := Command(t, args...)
	cmd.Path = binary
	return cmd
}

// ServeReleased is Serve for the released binary.
func ServeReleased(t testing.TB, dsn string, flags ...string) *Process {
	t.Helper()
	return ServeCommand(t, Released(t, append([]string{"serve", "--addr=127.0.0.1:0", "--dsn=" + dsn}, flags...)...))
}
