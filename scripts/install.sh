#!/usr/bin/env bash
# Installs what is missing, and says so first. Run it from the repository's root.
#
#   server    a database server, unless shop finds one
#   test      that, its client tools, Chromium, axe-core, TypeScript, wrk, curl, jq, Caddy, and on Linux libfaketime
#   chaos     a database server, libfaketime and iproute2; fails unless it runs on Linux as root
#   lockbench a database server and Redis
#   mysql     MySQL 8.4 through micromamba; prints the path of its mysqld
#   mariadb   MariaDB through apt; prints the path of its mariadbd
#   vitess    Vitess, built from its source; prints the path of its vtcombo
set -euo pipefail

has() { command -v "$1" >/dev/null; }
fail() { echo "$*" >&2; exit 1; }

# Standard output is kept for results.
announce() {
	echo "==> $1 is not installed. Running: ${*:2}" >&2
	"${@:2}" >&2
}

apt_install() {
	local what=$1 root=(env DEBIAN_FRONTEND=noninteractive)
	shift
	if [ "$(id -u)" != 0 ]; then
		has sudo || fail "$what is not installed. As root, run: apt-get install $*"
		root=(sudo "${root[@]}")
	fi
	if [ -z "${apt_updated:-}" ]; then
		# One unreachable source fails the update, though the others may have all that we need.
		announce "$what" "${root[@]}" apt-get update -qq || true
		apt_updated=yes
	fi
	announce "$what" "${root[@]}" apt-get install -y -qq --no-install-recommends "$@"
}

# package WHAT APT_NAME BREW_ARG...
package() {
	if has apt-get; then
		apt_install "$1" "$2"
	elif has brew; then
		announce "$1" brew install "${@:3}"
	else
		fail "$1 is not installed, and neither apt-get nor brew is here to install it."
	fi
}

# Go's os.UserCacheDir, where internal/localdb and the browser tests look.
if [ "$(uname)" = Darwin ]; then
	cache=$HOME/Library/Caches/shop
else
	cache=${XDG_CACHE_HOME:-$HOME/.cache}/shop
fi
mysql_prefix=$cache/mysql

install_mysql() {
	[ -x "$mysql_prefix/bin/mysqld" ] && [ -x "$mysql_prefix/bin/mysqldump" ] && return
	announce "MySQL" micromamba create -y -q -p "$mysql_prefix" --override-channels -c conda-forge \
		mysql-server=8.4 mysql-client=8.4
}

install_mariadb() {
	[ -x /usr/sbin/mariadbd ] && has mariadb-dump && return
	# Unlike mariadb-server, these packages start no service.
	apt_install "MariaDB" mariadb-server-core mariadb-client
}

vitess_version=v0.24.4
vitess_prefix=$cache/vitess-$vitess_version

# "go install package@version" refuses a module whose go.mod excludes versions, as
# Vitess's does. So a module of our own requires Vitess and repeats those lines.
build_vitess() (
	rm -rf "$vitess_prefix/module"
	mkdir -p "$vitess_prefix/module"
	cd "$vitess_prefix/module"
	go mod init vitess
	grep '^exclude ' "$(go list -m -f '{{.GoMod}}' "vitess.io/vitess@$vitess_version")" >>go.mod
	go mod edit -require "vitess.io/vitess@$vitess_version"
	CGO_ENABLED=0 GOBIN=$vitess_prefix go install -mod=mod -ldflags '-s -w' vitess.io/vitess/go/cmd/vtcombo
)

server() {
	local found
	found=$(go run ./scripts/finddb 2>&1) && return
	# Installing mends neither a wrong SHOP_MYSQLD nor a failed build.
	[[ $found == *"no usable database server"* ]] || fail "$found"
	if has micromamba; then
		install_mysql
	elif has apt-get; then
		install_mariadb
	elif has brew; then
		announce "MySQL" brew install mysql@8.4
	else
		fail "$found"
	fi
}

# The backup test runs the dump tool of the server's own flavor.
client() {
	local found path
	found=$(go run ./scripts/finddb)
	path=${found#* }
	local PATH=${path%/*}:$PATH
	case $found in
	MariaDB*) has mariadb-dump || package mariadb-dump mariadb-client mariadb ;;
	MySQL*) has mysqldump || package mysqldump mysql-client mysql@8.4 ;;
	esac
}

has_browser() {
	[ -n "${SHOP_CHROME:-}" ] || has chromium || has chromium-browser || has google-chrome ||
		has google-chrome-stable || [ -d "/Applications/Google Chrome.app" ] || [ -d /Applications/Chromium.app ]
}

# npm_install FOLDER PACKAGE@VERSION...
npm_install() {
	local prefix=$cache/$1
	[ -f "$prefix/node_modules/.package-lock.json" ] && return
	has npm || package npm npm node
	announce "$2" npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund "${@:2}"
}

# The fault tests look for Debian's build.
libfaketime() {
	compgen -G '/usr/lib/*/faketime/libfaketimeMT.so.1' >/dev/null || apt_install libfaketime libfaketime
}

case ${1:-} in
server) server ;;
test)
	server
	client
	has_browser || package Chromium chromium --cask google-chrome
	npm_install axe-core-4.14.1 axe-core@4.14.1 # as in internal/test/browsertest
	npm_install typescript-5.9.3-7.13.0-0.17.0 typescript@5.9.3 openapi-typescript@7.13.0 openapi-fetch@0.17.0 # as in internal/api
	has jq || package jq jq jq
	has wrk || package wrk wrk wrk
	has curl || package curl curl curl
	has caddy || package Caddy caddy caddy
	[ "$(uname)" != Linux ] || libfaketime
	;;
chaos)
	[ "$(uname)" = Linux ] && [ "$(id -u)" = 0 ] || fail "The long fault tests make network and mount namespaces, so they need Linux and root."
	server
	libfaketime
	has ip || apt_install iproute2 iproute2
	;;
lockbench)
	server
	has redis-server || package Redis redis-server redis
	;;
mysql)
	install_mysql
	echo "$mysql_prefix/bin/mysqld"
	;;
mariadb)
	install_mariadb
	echo /usr/sbin/mariadbd
	;;
vitess)
	[ -x "$vitess_prefix/vtcombo" ] || announce "Vitess $vitess_version" build_vitess
	echo "$vitess_prefix/vtcombo"
	;;
*) fail "usage: $0 server|test|chaos|lockbench|mysql|mariadb|vitess" ;;
esac
