#!/usr/bin/env bash
# Parses each report format with an independent parser, and checks that untrusted text is escaped.
# pip: openpyxl==3.1.5 types-openpyxl html5lib==1.1 types-html5lib markdown-it-py==3.0.0
set -euo pipefail
"$PYTHON" .ci/checks/reports.py
