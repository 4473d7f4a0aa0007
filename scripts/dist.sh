#!/usr/bin/env bash
# Builds a release archive in dist/ for each platform: dist.sh VERSION OS/ARCH...
set -euo pipefail

version=$1
shift
rm -rf dist
mkdir dist

for platform in "$@"; do
	name=shop_${version//\//-}_${platform/\//_}
	mkdir "dist/$name"
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
		go build -trimpath -ldflags "-s -w -X main.version=$version" -o "dist/$name/shop" ./cmd/shop
	for extra in README.md LICENSE docs; do
		if [ -e "$extra" ]; then cp -R "$extra" "dist/$name/"; fi
	done
	tar -C dist -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/$name"
	echo "dist/$name.tar.gz"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >SHA256SUMS
