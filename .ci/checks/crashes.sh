#!/usr/bin/env bash
# Kills sortie at random times while it writes a store, and checks that no acknowledged write is lost.
# pip: pyte==0.8.2
set -euo pipefail
"$PYTHON" .ci/checks/crashes.py "$SORTIE" "${KILLS:-200}"
