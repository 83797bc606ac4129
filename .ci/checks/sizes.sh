#!/usr/bin/env bash
# Checks `sortie size` against 80-digit arithmetic.
# pip: mpmath==1.3.0
set -euo pipefail
"$PYTHON" .ci/checks/sizes.py "$SORTIE"
