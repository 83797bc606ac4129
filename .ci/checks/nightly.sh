#!/usr/bin/env bash
# Runs the GNU parallel job of docs/ci.md verbatim, and compares it with one unsharded run.
# apt: parallel jq
set -euo pipefail
job=$(awk '/^parallel /,/^```/' docs/ci.md | sed '$d')
temp_directory=$(mktemp -d)
trap 'rm -r "$temp_directory"' EXIT
cd "$temp_directory"
export PATH=${SORTIE%/*}:$PATH SEED=2027 COMMIT=nightly SORTIE_STORE=merged.db
cat >plan.toml <<'PLAN'
[target]
command = ["cat"]
stdin = "{name}"
env = { SIZE = "{size}" }
echo = "name"

[fields.name.partitions]
any = { text = { length = "1..40" } }

[fields.size.partitions]
font = { number = { min = 1, max = 1638, step = 0.5 } }
PLAN
bash -euo pipefail -c "$job"

sortie --store unsharded.db run plan.toml --seed "$SEED" --build "$COMMIT"
get_evidence() { sortie --store "$1" status plan.toml --build "$COMMIT" --json | jq .partitions; }
list_cases() {
    for session in $(sortie --store "$1" sessions --json | jq -r .session); do
        sortie --store "$1" cases "$session" --json
    done | jq -c 'select(.origin != "baseline") | del(.index)' | sort
}
diff <(get_evidence unsharded.db) <(get_evidence merged.db)
diff <(list_cases unsharded.db) <(list_cases merged.db)
[ "$(list_cases merged.db | wc -l)" -gt 582 ]
