#!/usr/bin/env bash
# Builds a month of history through the command line, and checks that the views report it correctly.
# apt: faketime jq
set -euo pipefail

temp_directory=$(mktemp -d)
trap 'rm -r "$temp_directory"' EXIT
export SORTIE_STORE=$temp_directory/month.db
sessions/month/build.sh "$SORTIE_STORE"

# assert_json DESCRIPTION FILTER: exits 1 unless the jq FILTER is true for the lines on standard input.
assert_json() { jq -es "$2" >/dev/null || { echo "assertion failed: $1"; exit 1; }; }

exit_code=0
"$SORTIE" status --trend --json >"$temp_directory/status" || exit_code=$?
[ $exit_code -eq 1 ] || { echo "status exited $exit_code, expected 1 because checkout is thin"; exit 1; }
signup_filter='.[0].trends[] | select(.plan == "signup")'
assert_json 'sign-up is met and checkout is thin' \
    '.[0].plans | map([.plan, .build, .state]) == [["checkout", "1.7", "thin"], ["signup", "1.7", "met"]]' <"$temp_directory/status"
assert_json 'of eight builds, 1.4 and 1.5 fail' \
    "$signup_filter"' | .builds | length == 8 and map(select(.state == "failing").build) == ["1.4", "1.5"]' <"$temp_directory/status"
assert_json 'on 1.4, fresh data finds what static data misses' \
    "$signup_filter"' | .builds[4] | .fresh.findings == 1 and .static.values == 12 and .static.failures == 0' <"$temp_directory/status"
assert_json 'the static names are stale' "$signup_filter"' | .static_sets | length == 3 and all(.stale)' <"$temp_directory/status"
"$SORTIE" findings --json | assert_json 'both findings are fixed' \
    'map([.ticket, .status, .first.build]) == [["SHOP-140", "fixed", "1.4"], ["SHOP-101", "fixed", "1.0"]]'
"$SORTIE" sessions --json | assert_json 'three testers and a nightly job work for four weeks' \
    '(map(.tester) | unique | length) == 4 and (.[0].started - .[-1].started) / 86400000 > 28'
"$SORTIE" report >"$temp_directory/page"
grep -qF 'Found by fresh data on build 1.4. The static data missed it' "$temp_directory/page"
echo "month: all views report the expected history"
