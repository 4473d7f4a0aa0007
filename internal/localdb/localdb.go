// Package localdb runs a private MySQL or MariaDB server in a data folder,
// shared by every process that opens that folder.
//
// Two file locks carry all the coordination, so a crash leaves nothing stale:
//
//   - shop.lock is held shared by each user of the folder. A user that leaves
//     and can then take it exclusively was the last, and stops the server.
//   - server.lock is held by the server itself, which inherits it. Whoever can
//     take it knows that no server runs, and may start one.
//
// Each user has a supervisor: a copy of its own executable that starts the server,
// restarts it after a crash, and leaves on the user's behalf however the user
// ends, kill -9 included.
package localdb

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// Database is the name of the database that Open creates.
const Database = "shop"

// Server is one process's handle on the server of a data folder.
type Server struct {
	folderUse *folderUse
	close     func() error
}

// Open returns once the server of dir answers, starting it if it is not running.
// A missing or empty dir becomes a new data folder. ctx bounds only the wait.
func Open(ctx context.Context, dir string) (*Server, error) {
	srv, err := open(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("private database in %s: %w", dir, err)
	}
	return srv, nil
}

func open(ctx context.Context, dir string) (*Server, error) {
	f, err := claim(dir)
	if err != nil {
		return nil, err
	}
	sh, err := join(ctx, f)
	if err != nil {
		return nil, err
	}
	sup, err := startSupervisor(sh)
	if err != nil {
		return nil, errors.Join(err, sh.leave())
	}
	srv := &Server{folderUse: sh, close: sync.OnceValue(func() error {
		sup.stop()
		// The supervisor has normally released the folder for us, but it may have been killed.
		return sh.leave()
	})}
	if err := sup.awaitServer(ctx); err != nil {
		return nil, errors.Join(err, srv.Close())
	}
	return srv, nil
}

// DSN names the database in go-sql-driver form. It stays the same across restarts.
func (s *Server) DSN() string { return s.folderUse.folder.config(Database).FormatDSN() }

// Socket is the path of the server's socket.
func (s *Server) Socket() string { return s.folderUse.folder.socket() }

// Flavor tells which kind of server owns the folder.
func (s *Server) Flavor() Flavor { return s.folderUse.folder.flavor() }

// PID is the id of the server process that was started last. If that process
// dies while the folder is open, another takes its place.
func (s *Server) PID() (int, error) { return s.folderUse.serverPID() }

// Close ends this use of the folder. If it was the last, Close stops the server and
// waits for it to exit.
func (s *Server) Close() error { return s.close() }

// Exists reports whether dir is a data folder that a server has been set up in.
func Exists(dir string) bool {
	return exists(folder(dir).path(usersLock)) && folder(dir).flavor() != ""
}
