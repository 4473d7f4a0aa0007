VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
PACKAGES  ?= ./...
FUZZTIME  ?= 1m

# Tools are pinned here rather than in go.mod, to keep their dependencies out of
# the module. The version is part of the path, so a new pin installs afresh.
SQLC          ?= bin/tools/v1.31.1/sqlc
OAPI_CODEGEN  ?= bin/tools/v2.9.0/oapi-codegen
GOLANGCI_LINT ?= bin/tools/v2.15.0/golangci-lint
GOVULNCHECK   ?= bin/tools/v1.10.0/govulncheck

install-tool = CGO_ENABLED=0 GOBIN="$(CURDIR)/$(@D)" go install $(1)@$*
with-db      = go run ./internal/test/withdb

# The nested module that keeps gocron and the Redis locks out of go.mod.
peers        = mysqllock/peers

.PHONY: lockbench peers help run build test lint generate verify dist bench fuzz chaos vitess vuln

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' Makefile

run: build ## Open the demo shop, installing a database server if there is none (RUNFLAGS)
	@scripts/install.sh server
	bin/shop serve --demo $(RUNFLAGS)

build: ## Build bin/shop
	go build -ldflags "-X main.version=$(VERSION)" -o bin/shop ./cmd/shop

test: ## Run the tests, installing what they need (TESTFLAGS=-race, PACKAGES)
	@scripts/install.sh test
	$(with-db) go test -timeout 30m $(TESTFLAGS) $(PACKAGES)

lint: $(GOLANGCI_LINT) ## Run golangci-lint, which also checks the package levels
	$(GOLANGCI_LINT) run $(PACKAGES)

generate: $(SQLC) $(OAPI_CODEGEN) ## Regenerate Go from the SQL queries and the OpenAPI file
	$(SQLC) generate
	$(OAPI_CODEGEN) -config internal/api/oapi-codegen.yaml internal/api/openapi.yaml

verify: $(SQLC) $(OAPI_CODEGEN) ## Fail on stale generated code or an untidy go.mod
	scripts/verify.sh $(MAKE) --no-print-directory generate
	go mod tidy -diff

dist: ## Build release archives in dist/ (PLATFORMS, VERSION)
	scripts/dist.sh "$(VERSION)" $(PLATFORMS)

bench: ## Run the benchmarks (BENCHFLAGS)
	@scripts/install.sh server
	$(with-db) go test -run '^$$' -bench . -benchtime 1x -timeout 60m ./internal/test/bench $(BENCHFLAGS)

lockbench: ## Compare named locks with Redis locks and GET_LOCK (BENCHFLAGS)
	@scripts/install.sh lockbench
	go -C $(peers) run ./bench $(BENCHFLAGS)

peers: $(GOLANGCI_LINT) ## Vet and lint the lock benchmark and the gocron example, and run the example
	@scripts/install.sh server
	go -C $(peers) mod tidy -diff
	go -C $(peers) vet ./...
	cd $(peers) && $(abspath $(GOLANGCI_LINT)) run ./...
	$(with-db) go -C $(peers) test $(TESTFLAGS) ./...

fuzz: ## Fuzz each parser for FUZZTIME (PACKAGES, FUZZFLAGS)
	scripts/fuzz.sh $(FUZZTIME) $(PACKAGES)

chaos: ## Run the fault tests at full length, on Linux as root
	@scripts/install.sh chaos
	$(with-db) go test -count=1 -v -timeout 60m ./internal/test/chaos -args -long

vitess: ## Build Vitess, once, and run the tests through vtgate (TESTFLAGS)
	mysqld=$${SHOP_MYSQLD:-$$(scripts/install.sh mysql)} && vtcombo=$$(scripts/install.sh vitess) && \
	SHOP_MYSQLD=$$mysqld SHOP_TEST_VTCOMBO=$$vtcombo go test -tags vitess -count=1 -v -timeout 60m ./internal/test/vitess $(TESTFLAGS)

vuln: $(GOVULNCHECK) ## Look for known vulnerabilities in the dependencies
	$(GOVULNCHECK) ./...

bin/tools/%/sqlc:
	$(call install-tool,github.com/sqlc-dev/sqlc/cmd/sqlc)

bin/tools/%/oapi-codegen:
	$(call install-tool,github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen)

bin/tools/%/golangci-lint:
	$(call install-tool,github.com/golangci/golangci-lint/v2/cmd/golangci-lint)

bin/tools/%/govulncheck:
	$(call install-tool,golang.org/x/vuln/cmd/govulncheck)
