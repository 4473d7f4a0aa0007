// Package vitess tests the shop on Vitess. Its tests have the build tag "vitess", and `make vitess` runs them.
package vitess
