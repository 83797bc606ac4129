#!/usr/bin/env bash
# Runs PICT's own test suite and the benchmark models through `sortie combine`, and checks every
# table with a parser and a solver that share no code with sortie.
set -euo pipefail

suite=$(find "$SHARED" -maxdepth 2 -type d -name pict-suite -print -quit)
"$PYTHON" -B .ci/checks/pict_suite.py "$SORTIE" "$(dirname "${suite:?SHARED has no pict-suite directory}")"
