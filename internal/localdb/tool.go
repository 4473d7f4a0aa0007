package localdb

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// Tool prepares a client program, such as mysql or mariadb-dump, to run against
// this server. A program installed with the server comes before one on PATH,
// which may be of the other flavor.
func (s *Server) Tool(ctx context.Context, name string, args ...string) (*exec.Cmd, error) {
	path, err := exec.LookPath(name)
	if bin, findErr := find(ctx, s.Flavor()); findErr == nil {
		if own, ok := bin.sibling(name); ok {
			path, err = own, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w: install the client programs of %s", err, s.Flavor())
	}
	// Without --no-defaults, an option file could send the program to another server.
	connect := []string{"--no-defaults", "--protocol=socket", "--socket=" + s.Socket(), "--user=root"}
	return exec.CommandContext(ctx, path, append(connect, args...)...), nil
}

// sibling finds a program that was installed with the server.
func (b Binary) sibling(name string) (path string, ok bool) {
	for _, dir := range []string{".", "../bin", "../scripts"} {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(b.Path), dir, name)); err == nil {
			return path, true
		}
	}
	return "", false
}
