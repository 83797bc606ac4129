#!/usr/bin/env bash
# Lints and type-checks every Python file except test fixtures, against the packages that they import.
# pip: hypothesis==6.179.0 mypy==2.5.0 ruff==0.17.8
# pip: pillow playwright pyte mpmath openpyxl types-openpyxl types-html5lib markdown-it-py unicodedata2 fonttools
set -euo pipefail
mapfile -t files < <(git ls-files '*.py' ':!tests/fixtures')
"$PYTHON" -m ruff check --cache-dir target/ruff "${files[@]}"
"$PYTHON" -m mypy --strict --cache-dir target/mypy "${files[@]}"
