#!/usr/bin/env bash
# Scores the worked example against the diffs that cargo-mutants wrote for it.
# apt: jq
set -euo pipefail
temp_directory=$(mktemp -d)
trap 'rm -r "$temp_directory"' EXIT
cd sessions/mutation
"$SORTIE" --store "$temp_directory/store.db" mutate plan.toml --json --seed 1 -n 100 \
    --patches diffs --build-command 'cargo build --quiet --examples --target-dir target' >"$temp_directory/score.json"
jq -e '.score >= 0.9 and .fresh_score > .static_score and (.mutants | length) > 20' "$temp_directory/score.json"
[ ! -e target ]
