// Package chaos holds the fault tests, and no other code. Real shop processes
// sell on real database servers while both are killed, frozen and cut off.
// Clients keep a journal of what they were told, and it is checked against the
// database. docs/faults.md says what this proves.
//
// The short run asserts invariants and recovery. With -args -long it injects
// hundreds of faults, and checks how long each recovery took as well.
package chaos
