# Fuzz each parser for a while: every fuzz target in the module, or those whose name matches
fuzz time="30s" pattern="":
    #!/usr/bin/env bash
    set -euo pipefail
    for package in $(go list -f '{{{{.Dir}}' ./...); do
        for target in $(sed -sn 's/^func \(Fuzz[[:alnum:]_]*\)(.*/\1/p' "$package"/*.go | grep -E {{ quote(pattern) }}); do
            echo "$target"
            go test "$package" -run '^$' -fuzz "^$target\$" -fuzztime {{ quote(time) }} -fuzzminimizetime 20x
        done
    done
