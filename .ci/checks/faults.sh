#!/usr/bin/env bash
# Checks that `sortie run` finds, minimizes and explains faults of real programs. With 16 samples per
# partition, a run is a prefix of the default run that includes all its sweeps.
# apt: jq nodejs perl sqlite3
set -euo pipefail
# Node parses these certificates at every start, which more than doubles the time of a call.
unset NODE_EXTRA_CA_CERTS
PATH=$(dirname "$PYTHON"):$PATH exec "$PYTHON" .ci/checks/faults.py --samples 16 "$@"
