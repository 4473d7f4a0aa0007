// Package lock has the guards that an endpoint's strategy selects. A [Guard] runs one short
// transaction over many rows. Named locks, for work of any length, are in package mysqllock.
package lock
