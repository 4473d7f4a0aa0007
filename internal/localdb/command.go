package localdb

import (
	"fmt"
	"os"
	"slices"
)

// The commands run in the server's data directory and name paths relative to
// it, because the servers and their scripts split some paths at spaces and colons.
var commonFlags = []string{"--no-defaults", "--datadir=./", "--tmpdir=../" + tempDir}

// InitCommand makes the system tables of a new server. The first of flags must be --no-defaults.
func (b Binary) InitCommand(flags []string) ([]string, error) {
	if b.Flavor == MySQL {
		return slices.Concat([]string{b.Path}, flags, []string{"--initialize-insecure", "--skip-log-bin"}), nil
	}
	installer, ok := b.sibling("mariadb-install-db")
	if !ok {
		return nil, fmt.Errorf("mariadb-install-db is not installed with %s", b.Path)
	}
	// --force skips a DNS look-up of this host's name.
	return slices.Concat([]string{installer}, flags, []string{"--auth-root-authentication-method=normal", "--skip-test-db", "--force"}), nil
}

func (b Binary) serveCommand(socket string) []string {
	flags := []string{
		"--socket=" + socket,
		"--pid-file=server.pid",
		"--skip-networking",
		"--character-set-server=utf8mb4",
		"--max-connections=1000",
		"--max-allowed-packet=64M",
		// The redo log alone makes a commit durable; a binary log would add a second fsync.
		"--innodb-flush-log-at-trx-commit=1",
		"--skip-log-bin",
		// Holds the indexes of a million orders. Memory is taken only as pages fill.
		"--innodb-buffer-pool-size=1G",
	}
	if b.Flavor == MySQL {
		// MySQL before 8.0.30 does not know the redo option, and "loose" lets it start.
		flags = append(flags, "--loose-mysqlx=OFF", "--loose-innodb-redo-log-capacity=512M")
	} else {
		flags = append(flags, "--innodb-log-file-size=512M")
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--user=root")
	}
	return slices.Concat([]string{b.Path}, commonFlags, flags)
}
