#!/usr/bin/env bash
# Compares the decoder with independent sources, for every scalar value.
# pip: unicodedata2==18.0.0 fonttools==4.69.1
set -euo pipefail
exec "$PYTHON" .ci/checks/unicode_oracle.py "$SORTIE"
