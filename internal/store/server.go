package store

import (
	"context"
	"fmt"
)

// A Server is what the database server says about itself.
type Server struct {
	Version          string `json:"version"`
	ReadOnly         bool   `json:"read_only"`
	FlushLogAtCommit int64  `json:"innodb_flush_log_at_trx_commit"`
	Binlog           bool   `json:"log_bin"`
	SyncBinlog       int64  `json:"sync_binlog"`
}

// Server describes the server that the pool is connected to.
func (db *DB) Server(ctx context.Context) (Server, error) {
	row, err := db.ServerDescribe(ctx)
	return Server{
		Version: row.Version, ReadOnly: row.ReadOnly != 0,
		FlushLogAtCommit: row.FlushLogAtCommit, Binlog: row.LogBin != 0, SyncBinlog: row.SyncBinlog,
	}, err
}

// Risks lists the settings under which a crash can lose a commit, each with its remedy.
func (s Server) Risks() []string {
	var risks []string
	if s.FlushLogAtCommit != 1 && s.FlushLogAtCommit != 3 { // MariaDB's 3 flushes even more often
		risks = append(risks, fmt.Sprintf("innodb_flush_log_at_trx_commit is %d: set it to 1", s.FlushLogAtCommit))
	}
	if s.Binlog && s.SyncBinlog != 1 {
		risks = append(risks, fmt.Sprintf("sync_binlog is %d: set it to 1", s.SyncBinlog))
	}
	return risks
}
