// Package mysqllock has named locks for programs that share a MySQL 8 or MariaDB 10.6+ database.
//
// [Locker.Do] holds a name while a function runs, and [Locker.Lock] gives a handle instead. Either way:
//
//   - The lock is renewed for as long as the work takes, and comes free if its process dies.
//   - If it cannot be kept, the work's context is cancelled before anybody else can take it.
//   - Each holder of a name gets a higher fencing token than all before it: see [Token].
//   - [Options.AtLeast] gives one run for each tick of a schedule, though the hosts' clocks differ.
//
// Only the database's clock decides when a lock ends.
//
// # What it needs of the pool
//
// The [sql.DB] must use github.com/go-sql-driver/mysql and reach the primary. Its driver settings,
// time zone, SQL mode, isolation level and autocommit may be anything, and are left as they were.
// All of its connections must have the same database and autocommit, as those of one DSN do.
//
// A [UniqueIndex] or [CAS] lock borrows a connection for a moment when it is taken, renewed and
// released, so a pool of one is enough. If the program keeps every connection busy for two thirds
// of the TTL, the lock is lost; give the Locker a pool of its own if that can happen.
//
// A [ForUpdate] lock occupies a connection. Such locks always leave one connection of the pool to
// everything else, so they need a pool of at least two. A call that finds none to spare waits for
// up to [Options.Wait], and then fails. If its context is under such a lock already, it fails at
// once, because it could be waiting for itself.
package mysqllock
