# Run the benchmarks, beside PRISM, QuantEcon, hmmlearn and BURLAP where they are installed
bench pattern=".":
    go test -p 1 ./host ./host/alerts ./host/plugin ./plugins/nftables -run '^$' -bench {{ quote(pattern) }} -timeout 0
    go test ./evaluators/qlearn -run '^$' -bench {{ quote(pattern) }} -benchtime 10x -timeout 0
    go test ./host/cmd/riposte -run '^$' -bench {{ quote(pattern) }} -benchtime 5x -timeout 0 -v
