version: "2"

run:
  timeout: 30m

formatters:
  enable: [gofumpt]
  settings:
    gofumpt:
      module-path: shop # without a dot it would pass for the standard library

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usetesting

  exclusions:
    presets: [std-error-handling]

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unreachable-code
        - name: var-declaration

    # A package imports only from lower levels; docs/development.md has the table.
    # In "lax" mode the longer match wins, so each rule denies the whole module
    # and allows the levels below it.
    depguard:
      rules:
        level-0:
          list-mode: lax
          files:
            - "${base-path}/db/**"
            - "${base-path}/web/**"
            - "${base-path}/internal/dbgen/**"
            - "${base-path}/internal/fault/**"
            - "${base-path}/internal/batch/**"
            - "${base-path}/internal/localdb/**"
            - "${base-path}/internal/httpd/**"
            - "${base-path}/internal/money/**"
            - "!$test"
          deny: &upward
            - pkg: shop/
              desc: a package imports only from lower levels
        level-1:
          list-mode: lax
          files:
            - "${base-path}/internal/store/**"
            - "!$test"
          allow:
            - shop/db$
            - shop/web$
            - shop/internal/dbgen$
            - shop/internal/fault$
            - shop/internal/batch$
            - shop/internal/localdb$
            - shop/internal/httpd$
            - shop/internal/money$
          deny: *upward
        level-2:
          list-mode: lax
          files:
            - "${base-path}/internal/lock/**"
            - "${base-path}/internal/outbox/**"
            - "${base-path}/internal/settings/**"
            - "${base-path}/internal/audit/**"
            - "!$test"
          allow:
            - shop/db$
            - shop/web$
            - shop/internal/dbgen$
            - shop/internal/fault$
            - shop/internal/batch$
            - shop/internal/localdb$
            - shop/internal/httpd$
            - shop/internal/money$
            - shop/internal/store$
          deny: *upward
        level-3:
          list-mode: lax
          files:
            - "${base-path}/internal/stock/**"
            - "${base-path}/internal/sms/**"
            - "${base-path}/internal/webhook/**"
            - "${base-path}/internal/job/**"
            - "!$test"
          allow:
            - shop/db$
            - shop/web$
            - shop/internal/dbgen$
            - shop/internal/fault$
            - shop/internal/batch$
            - shop/internal/localdb$
            - shop/internal/httpd$
            - shop/internal/money$
            - shop/internal/store$
            - shop/internal/lock$
            - shop/internal/outbox$
            - shop/internal/settings$
            - shop/internal/audit$
          deny: *upward
        level-4:
          list-mode: lax
          files:
            - "${base-path}/internal/order/**"
            - "${base-path}/internal/auth/**"
            - "${base-path}/internal/sheet/**"
            - "${base-path}/internal/page/**"
            - "!$test"
          allow:
            - shop/db$
            - shop/web$
            - shop/internal/dbgen$
            - shop/internal/fault$
            - shop/internal/batch$
            - shop/internal/localdb$
            - shop/internal/httpd$
            - shop/internal/money$
            - shop/internal/store$
            - shop/internal/lock$
            - shop/internal/outbox$
            - shop/internal/settings$
            - shop/internal/audit$
            - shop/internal/stock$
            - shop/internal/sms$
            - shop/internal/webhook$
            - shop/internal/job$
          deny: *upward
        level-5:
          list-mode: lax
          files:
            - "${base-path}/internal/api/**"
            - "${base-path}/internal/storefront/**"
            - "${base-path}/internal/admin/**"
            - "${base-path}/internal/metrics/**"
            - "!$test"
          allow:
            - shop/db$
            - shop/web$
            - shop/internal/dbgen$
            - shop/internal/fault$
            - shop/internal/batch$
            - shop/internal/localdb$
            - shop/internal/httpd$
            - shop/internal/money$
            - shop/internal/store$
            - shop/internal/lock$
            - shop/internal/outbox$
            - shop/internal/settings$
            - shop/internal/audit$
            - shop/internal/stock$
            - shop/internal/sms$
            - shop/internal/webhook$
            - shop/internal/job$
            - shop/internal/order$
            - shop/internal/auth$
            - shop/internal/sheet$
            - shop/internal/page$
          deny: *upward
        level-6:
          list-mode: lax
          files:
            - "${base-path}/internal/app/**"
            - "!$test"
          allow:
            - shop/db$
            - shop/web$
            - shop/internal/dbgen$
            - shop/internal/fault$
            - shop/internal/batch$
            - shop/internal/localdb$
            - shop/internal/httpd$
            - shop/internal/money$
            - shop/internal/store$
            - shop/internal/lock$
            - shop/internal/outbox$
            - shop/internal/settings$
            - shop/internal/audit$
            - shop/internal/stock$
            - shop/internal/sms$
            - shop/internal/webhook$
            - shop/internal/job$
            - shop/internal/order$
            - shop/internal/auth$
            - shop/internal/sheet$
            - shop/internal/page$
            - shop/internal/api$
            - shop/internal/storefront$
            - shop/internal/admin$
            - shop/internal/metrics$
          deny: *upward
        level-7:
          list-mode: lax
          files:
            - "${base-path}/internal/lab/**"
            - "!$test"
          allow:
            - shop/db$
            - shop/web$
            - shop/internal/dbgen$
            - shop/internal/fault$
            - shop/internal/batch$
            - shop/internal/localdb$
            - shop/internal/httpd$
            - shop/internal/money$
            - shop/internal/store$
            - shop/internal/lock$
            - shop/internal/outbox$
            - shop/internal/settings$
            - shop/internal/audit$
            - shop/internal/stock$
            - shop/internal/sms$
            - shop/internal/webhook$
            - shop/internal/job$
            - shop/internal/order$
            - shop/internal/auth$
            - shop/internal/sheet$
            - shop/internal/page$
            - shop/internal/api$
            - shop/internal/storefront$
            - shop/internal/admin$
            - shop/internal/metrics$
            - shop/internal/app$
            - shop/internal/lab
          deny: *upward
        test-support:
          list-mode: lax
          files:
            - "!$test"
            - "!${base-path}/internal/testdb/**"
            - "!${base-path}/internal/shoptest/**"
            - "!${base-path}/internal/browsertest/**"
            - "!${base-path}/internal/chaos/**"
            - "!${base-path}/internal/bench/**"
          deny:
            - { pkg: shop/internal/testdb, desc: only tests may import test support }
            - { pkg: shop/internal/shoptest, desc: only tests may import test support }
            - { pkg: shop/internal/browsertest, desc: only tests may import test support }
            - { pkg: shop/internal/chaos, desc: only tests may import test support }
            - { pkg: shop/internal/bench, desc: only tests may import test support }
