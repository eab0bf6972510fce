set shell := ["bash", "-euo", "pipefail", "-c"]

linter_version := "2.15.0"
linter := justfile_directory() / ".tools" / "golangci-lint-" + linter_version / "golangci-lint"

# List the recipes
default:
    @just --list

# Build the command as bin/riposte
build:
    CGO_ENABLED=0 go build -trimpath -o bin/riposte ./host/cmd/riposte

# Run the tests, the one for import directions among them
test:
    go test ./...

# Run the tests under the race detector
test-race:
    go test -race ./...

# Run the core's tests under js/wasm, in Node
test-wasm:
    PATH="$PATH:$(go env GOROOT)/lib/wasm" GOOS=js GOARCH=wasm go test -short ./evaluators/... ./host ./host/internal/...

# Build the core for js/wasm, and the command for other systems
cross:
    GOOS=js GOARCH=wasm go build ./sdk/... ./evaluators/... ./host
    GOOS=darwin GOARCH=arm64 go build ./...
    GOOS=windows GOARCH=amd64 go build ./...

# Run go vet and golangci-lint
lint:
    go vet ./...
    go mod tidy -diff
    "{{ linter }}" run

# Run the benchmarks, beside PRISM and QuantEcon where they are installed
bench pattern=".":
    go test ./host ./host/alerts -run '^$' -bench {{ quote(pattern) }}
    go test ./host/cmd/riposte -run '^$' -bench {{ quote(pattern) }} -benchtime 5x -timeout 0 -v

# Fuzz each parser for a while
fuzz time="30s":
    go test ./host/model -run '^$' -fuzz FuzzLoad -fuzztime {{ quote(time) }}
    go test ./host/alerts -run '^$' -fuzz FuzzReader -fuzztime {{ quote(time) }}

# Install, on Debian, what the tests and the linter need beyond Go
setup:
    #!/usr/bin/env bash
    set -euo pipefail
    missing=()
    for need in dot:graphviz node:nodejs gcc:build-essential; do
        command -v "${need%:*}" >/dev/null || missing+=("${need#*:}")
    done
    if ((${#missing[@]})); then
        root=()
        ((EUID == 0)) || root=(sudo)
        "${root[@]}" apt-get update -q
        "${root[@]}" apt-get install -qy --no-install-recommends "${missing[@]}"
    fi
    if [[ ! -x "{{ linter }}" ]]; then
        GOBIN="{{ parent_directory(linter) }}" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v{{ linter_version }}
    fi
