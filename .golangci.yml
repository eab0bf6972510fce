version: "2"
run:
  build-tags: [live]
linters:
  default: standard
  enable:
    - copyloopvar
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - gosec
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 40
    gosec:
      excludes:
        - G115 # states are numbered in 32 bits, and exploration stops well below that
    nolintlint:
      require-explanation: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [gosec] # tests use seeded generators, and read and run files by name
formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/riposte-irs/riposte]
