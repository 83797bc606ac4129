#!/usr/bin/env bash
# Records a month of testing, up to today, in the store that $1 names: three testers and a nightly job
# on eight builds of shop.py. Build 1.4 introduces a fault that only generated names detect.
# It needs sortie (or $SORTIE), python3, jq and faketime, which supplies the dates.
set -euo pipefail

store=$(realpath -m "${1:?usage: build.sh NEW_STORE}")
[ ! -e "$store" ] || { echo "$store exists already" >&2; exit 2; }
sortie=$(realpath "$(command -v "${SORTIE:-sortie}")")
temp_directory=$(mktemp -d)
trap 'rm -r "$temp_directory"' EXIT
cd "$(dirname "$0")"
export FAKETIME_DONT_FAKE_MONOTONIC=1 SORTIE_STORE=$store

# run_at DAY TIME TESTER ARGUMENTS…: runs sortie as TESTER at TIME on DAY. Exit code 1 is not an error.
run_at() {
    local timestamp
    timestamp=$(date -d "$((31 - $1)) days ago" +%F)" $2"
    SORTIE_TESTER=$3 faketime "$timestamp" "$sortie" "${@:4}" 2>"$temp_directory/stderr" || [ $? -eq 1 ] || {
        cat "$temp_directory/stderr" >&2
        return 2
    }
}

# run_session DAY TIME TESTER PLAN FLAGS…: runs a session on the current build.
run_session() { run_at "${@:1:3}" run "$4.toml" --build "$SHOP_BUILD" "${@:5}"; }

# run_nightly DAY FLAGS…: runs a session in a separate store, and imports it as a bundle.
run_nightly() {
    SORTIE_STORE=$temp_directory/$1.db run_session "$1" 02:00 nightly signup --seed "$1" "${@:2}"
    SORTIE_STORE=$temp_directory/$1.db run_at "$1" 02:10 nightly export last -o "$temp_directory/$1.jsonl"
    run_at "$1" 02:11 nightly import "$temp_directory/$1.jsonl"
}

# run_regression DAY: runs the nightly job on the static data only.
run_regression() { run_nightly "$1" --only static --charter 'The static regression data'; }

get_open_finding_id() { "$sortie" findings --status open --json | jq -rs '.[0].id'; }

record_month() {
    export SHOP_BUILD=1.0
    run_regression 1
    run_session 1 09:30 tester-a signup --seed 101 -n 60
    run_session 2 10:00 tester-b checkout --seed 102 -n 80
    run_at 2 10:40 tester-b note --kind bug 'An order of 1000 breaks the total: the thousands separator is read back'
    run_at 2 15:00 lead findings "$(get_open_finding_id)" --set known --ticket SHOP-101
    run_at 2 15:05 lead review last --comment 'Good catch. Recheck it on 1.1'

    SHOP_BUILD=1.1
    run_regression 5
    run_session 5 09:15 tester-a signup -n 150
    run_session 6 14:00 tester-b checkout

    SHOP_BUILD=1.2
    run_regression 8
    run_session 8 11:00 tester-c signup -n 200
    run_session 9 09:45 tester-a signup -n 150
    run_at 9 10:30 tester-a note --kind question 'Is 40 a limit in characters or in bytes? The form does not say'
    run_session 10 13:30 tester-b checkout

    SHOP_BUILD=1.3
    run_regression 12
    run_nightly 13 -n 400
    run_session 13 10:00 tester-c checkout -n 400
    run_at 14 09:00 lead review last
    run_at 14 09:10 lead charter add 'Names in every script, after the move to the new database' --plan signup.toml

    SHOP_BUILD=1.4
    run_regression 16
    run_session 16 10:00 tester-c signup --charter "$(run_at 16 09:55 tester-c charter take)"
    run_at 16 11:10 tester-c note --kind bug 'Rare Han characters come back as "?". The three static Han names are all common ones'
    run_at 16 16:00 lead findings "$(get_open_finding_id)" --set known --ticket SHOP-140 --reason 'The new column holds three-byte UTF-8'
    run_at 16 16:05 lead review last --comment 'This holds the release back'
    run_session 17 14:00 tester-b checkout

    SHOP_BUILD=1.5
    run_regression 19
    SHOP_BUILD=1.3 run_at 20 09:00 tester-a run signup.toml --build 1.5
    run_at 20 12:00 lead void last --reason 'The server was still on 1.3'
    run_session 21 09:30 tester-a signup
    run_session 22 10:30 tester-b checkout

    SHOP_BUILD=1.6
    run_regression 24
    run_session 24 10:00 tester-c signup -n 400
    run_at 24 11:00 tester-c note --kind debrief 'SHOP-140 is fixed: names above U+FFFF come back whole'
    run_session 25 15:00 tester-b checkout

    SHOP_BUILD=1.7
    run_regression 28
    run_nightly 29 -n 600
    run_session 29 10:00 tester-a signup -n 200
    run_session 30 11:00 tester-b checkout -n 120
    run_at 30 11:45 tester-b note --kind debrief 'The payment sandbox closed early, so this is a short session'
    run_at 30 16:00 lead charter add 'Finish the basket on 1.7' --plan checkout.toml --tester tester-b
}

record_month >/dev/null
