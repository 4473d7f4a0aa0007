// Package chaos holds the fault tests, and no other code. Real shop processes
// sell on real database servers while both are killed, frozen and cut off.
// Clients keep a journal of what they were told, providers and receivers of what
// they got, and both are checked against the database.
// docs/faults.md says what this proves.
//
// The short run asserts invariants and recovery. With -args -long it injects
// 10,000 faults, and checks how long each recovery took as well.
package chaos
