platforms := "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64"

# Build the last commit into archives for each platform, the npm package and the playground, with checksums
release folder="release" platforms=platforms:
    #!/usr/bin/env bash
    set -euo pipefail
    mkdir -p {{ quote(folder) }}
    out=$(cd {{ quote(folder) }} && pwd)
    [[ -z $(ls -A "$out") ]] || { echo "$out is not empty" >&2; exit 1; }
    [[ -z $(git status --porcelain) ]] || echo "warning: what is not committed is left out" >&2
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    # In a clean clone, Go stamps each binary with the tag and the commit.
    git -c advice.detachedHead=false clone -q . "$work/source"
    cd "$work/source"
    for platform in {{ platforms }}; do
        program=$work/riposte format=tar.gz
        [[ $platform != windows/* ]] || program+=.exe format=zip
        CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
            go build -trimpath -buildvcs=true -ldflags='-s -w' -o "$program" ./host/cmd/riposte
        version=$(go version -m "$program" | awk '$1 == "mod" { print substr($3, 2) }')
        name=riposte-$version-${platform/\//-}
        # The binary holds these modules, whose licences ask that their notices go with it.
        go version -m "$program" | awk '$1 == "dep" { print $2 }' | xargs go list -m -f '{{{{.Path}} {{{{.Dir}}' | while read -r module folder; do
            find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
                -exec printf '\n==== %s ====\n\n' "$module" \; -exec cat {} \;
        done | cat "$(go env GOROOT)/LICENSE" - >"$work/NOTICES.txt"
        git -c tar.umask=022 archive --prefix="$name/" --add-file="$program" --add-file="$work/NOTICES.txt" -o "$out/$name.$format" HEAD
    done
    cd wasm
    npm ci --silent --prefer-offline --no-audit --no-fund # its prepare script builds
    npm pkg set version="$version"
    npm pkg delete scripts devDependencies # npm would ask each user for leave to run prepare
    npm pack --silent --pack-destination "$out" >/dev/null
    mv site "riposte-$version-playground"
    tar -czf "$out/riposte-$version-playground.tar.gz" "riposte-$version-playground"
    cd "$out"
    sha256sum riposte-* | tee SHA256SUMS

# Release for this platform, and install from that and from a git URL as docs/install.md says
test-release:
    #!/usr/bin/env bash
    set -euo pipefail
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    trap 'echo "test-release: failed at: $BASH_COMMAND" >&2' ERR
    module=github.com/riposte-irs/riposte commit=$(git rev-parse HEAD) platform=$(go env GOOS)/$(go env GOARCH)
    {{ quote(just_executable()) }} release "$work/release" "$platform"
    git clone -q --bare . "$work/riposte.git"
    cd "$work"
    (cd release && sha256sum --check --quiet SHA256SUMS)
    tar -xzf release/*-playground.tar.gz
    test -s riposte-*-playground/index.html -a -s riposte-*-playground/riposte.wasm
    mkdir unpacked from-archive from-git go-project npm-project
    tar -xzf release/*-"${platform/\//-}".tar.gz -C unpacked --strip-components 1
    test -s unpacked/docs/install.md
    grep -q github.com/nats-io/nats-server unpacked/NOTICES.txt
    mv unpacked/riposte from-archive
    cp -R unpacked/examples .
    # These flags share the release's build cache. The module cache is a copy, so that this commit stays out of the real one.
    export CGO_ENABLED=0 GOFLAGS='-trimpath -modcacherw' GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)"
    export GOMODCACHE=$work/modules

    cat >go-project/main.go <<'END'
    package main
    import ("context"; "fmt"; "os"; "github.com/riposte-irs/riposte/host")
    func main() {
        source, _ := os.ReadFile("../examples/single-host.yaml")
        model, _ := host.Load("model", source)
        plan, _ := model.Plan(context.Background(), host.Options{Scenario: "exploit"})
        fmt.Printf("%.1f", plan.Expected["time"])
    }
    END
    cat >npm-project/main.mjs <<'END'
    import { readFileSync } from "node:fs";
    import { Riposte } from "riposte";
    const plan = await new Riposte().plan(readFileSync("../examples/single-host.yaml"), { scenario: "exploit" });
    console.log(plan.expected.time.toFixed(1));
    END
    with_go() (
        cd go-project && rm -f go.mod go.sum && go mod init example.com/project 2>/dev/null
        "$@" && go mod tidy && [[ $(go run .) == 3011.4 ]]
    )
    with_npm() (
        cd npm-project && rm -rf node_modules package-lock.json && echo '{}' >package.json
        npm install --silent --prefer-offline --no-audit --no-fund "$1" && [[ $(node main.mjs) == 3011.4 ]]
    )

    with_go go mod edit -require "$module@v0.0.0" -replace "$module=$work/unpacked"
    with_npm "$work"/release/riposte-*.tgz
    [[ $(<npm-project/node_modules/riposte/package.json) != *'"scripts"'* ]]
    rm -rf unpacked

    export GOPRIVATE=$module GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$work/riposte.git.insteadOf GIT_CONFIG_VALUE_0=https://$module
    GOBIN=$work/from-git go install -ldflags='-s -w' "$module/host/cmd/riposte@$commit"
    with_go go get "$module@$commit"
    with_npm "git+file://$work/riposte.git#$commit::path:wasm"
    rm -rf riposte.git "$GOMODCACHE/${module%/*}"

    version=$(basename release/riposte-*.tgz .tgz)
    [[ $(from-archive/riposte --version) == "riposte version v${version#riposte-} (commit $commit, "* ]]
    [[ $(from-git/riposte --version) == "riposte version v${version#riposte-} ("* ]]
    for riposte in "$work"/from-{archive,git}/riposte; do
        [[ $("$riposte" plan examples/single-host.yaml --alerts examples/alerts.json) == *"-0.837222 (proven optimal"* ]]
        "$riposte" plugin new mine --kind executor
        (cd mine && go build -o mine . && chmod go-w mine && "$riposte" plugin test ./mine 2>/dev/null | tail -n 1)
        rm -rf mine
    done
