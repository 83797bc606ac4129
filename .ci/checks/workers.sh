#!/usr/bin/env bash
# Runs the example workers against correct and faulty code, and checks the parsing of real crash traces.
# apt: chromium nodejs
# pip: playwright==1.66.1
set -euo pipefail

temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
cp sessions/workers/* "$temp_directory"
cd "$temp_directory"

# The page is a local file, so host name resolution and proxies are disabled in the browser.
mkdir bin
printf '#!/bin/sh\nexec %s --no-proxy-server --host-resolver-rules="MAP * ~NOTFOUND" "$@"\n' \
    "$(command -v chromium)" >bin/chromium
chmod +x bin/chromium
PATH=$temp_directory/bin:$(dirname "$PYTHON"):$PATH

# assert_run CODE TEXT ARGUMENT…: asserts that a run in a new store exits with CODE and prints TEXT.
assert_run() {
    local expected_code=$1 expected_text=$2 exit_code=0
    shift 2
    rm -rf store
    "$SORTIE" --store store/sortie.db run --seed 1 "$@" >report 2>&1 || exit_code=$?
    if [ "$exit_code" -ne "$expected_code" ] || ! grep -qF -- "$expected_text" report; then
        echo "run $* exited with $exit_code; expected $expected_code and \"$expected_text\" in:"
        cat report
        exit 1
    fi
    echo "ok: run $*"
}

assert_run 0 "pass" python.toml
assert_run 0 "pass" node.toml
assert_run 0 "pass" browser.toml --only random -n 5

sed -i 's/quote(name)/quote(name, encoding="ascii")/' worker.py
assert_run 1 "UnicodeEncodeError" python.toml
sed -i 's/encodeURIComponent(name)/encodeURIComponent(name[0]) + name.slice(1)/' worker.mjs
assert_run 1 "URIError" node.toml
sed -i 's/textContent = name/textContent = name.slice(0, 8)/' signup.html
assert_run 1 "wrong output" browser.toml --only random -n 5 --no-isolate

# A rejection passes with `--expect either`, so these runs fail only if the crash trace is recognized.
crash_flags=(--chars '[xy]' --length 1 --expect either --)
assert_run 1 "Python KeyError" "${crash_flags[@]}" python3 -c 'import sys; {"x": 1}[sys.stdin.read()]'
assert_run 1 "Node TypeError" "${crash_flags[@]}" node -e '({x: ""})[fs.readFileSync(0, "utf8")].length'
