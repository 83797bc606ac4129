#!/usr/bin/env bash
# Compiles and runs a harness in each language, against correct and faulty stores and with 100,000 records.
# apt: g++ nodejs default-jdk-headless junit5
# pip: pytest==9.2.0
set -euo pipefail
exec "$PYTHON" .ci/checks/harness/check.py "$SORTIE" "$@"
