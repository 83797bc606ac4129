#!/usr/bin/env bash
# Sends every Unicode scalar value through the TUI in tmux, and reads each back from its cells.
# apt: tmux
set -euo pipefail
"$PYTHON" .ci/checks/terminal.py "$SORTIE"
