// Package bench times everything that users call, through real `shop` processes
// with their default settings. It is all test code: `make bench` runs it, and
// docs/speed.md has the figures.
package bench
