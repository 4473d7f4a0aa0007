#!/usr/bin/env bash
# Runs every fuzz target of some packages, one after another.
#
#   scripts/fuzz.sh TIME PACKAGE...
set -euo pipefail
cd "$(dirname "$0")/.."
time=$1
shift

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
corpus=$(go env GOCACHE)/fuzz
packages=$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.Dir}}{{end}}' "$@")
failed=0

while read -r package folder; do
	targets=$(cat "$folder"/*_test.go | sed -n 's/^func \(Fuzz[A-Za-z0-9]*\)(.*/\1/p')
	[ -n "$targets" ] || continue
	# `go test -fuzz` would compile every dependency again with coverage counters, which takes minutes.
	# Here only this package and the parsers that others call get them.
	go test -c -vet=off -ldflags=-w -o "$scratch/test" \
		-gcflags="$package=-d=libfuzzer" -gcflags=./internal/money=-d=libfuzzer -gcflags=./internal/lab/sqlscan=-d=libfuzzer "$package"
	for target in $targets; do
		echo "=== $package $target"
		# shellcheck disable=SC2086 # FUZZFLAGS is several words
		(cd "$folder" && "$scratch/test" -test.run '^$' -test.fuzz "^$target\$" -test.fuzztime "$time" \
			-test.fuzzminimizetime 100x -test.fuzzcachedir "$corpus/$package" ${FUZZFLAGS-} </dev/null) || failed=1
	done
done <<<"$packages"
exit $failed
