// Package lock has named locks and transaction guards, on MySQL alone.
//
// [Locker.Do] holds a name while a function runs. All three kinds keep their
// state in one row per name, so they exclude each other, and only the
// database's clock says when a lease ends:
//
//	           claim                   release
//	free ----------------> held -------------------> minimum hold, if any ---> free
//	                       |  ^
//	                       |  '-- renew
//	                       |--- a lease is not renewed in time --------------> free
//	                       '--- a row lock's connection is gone ---> grace ---> free
//
// A [Guard] is the lighter tool for one short transaction over many rows.
package lock
