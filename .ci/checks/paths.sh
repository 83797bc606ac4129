#!/usr/bin/env bash
# Compares `sortie paths` with expected results, and renders the colored graph with Graphviz.
# apt: graphviz
set -euo pipefail

svg=$("$SORTIE" paths sessions/paths/checkout.dot --dot | dot -Tsvg)
grep -q 'stroke="forestgreen"' <<<"$svg"

"$PYTHON" .ci/checks/paths.py "$SORTIE" "$SHARED/graphs.json"
