"""Displays every scalar value in the TUI, in tmux, which uses the C library's character widths.

A character that moved the cursor or had a different width than sortie computed would overwrite a
neighbour or a border, so the text that is read back would differ.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COLUMNS, ROWS = 3600, 24
# The case panel displays four lines of a value, and an escape is up to ten columns wide.
SCALARS_PER_CASE = 800
SIMPLE_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
DOTTED_CIRCLE = "\u25cc"


def run_tmux(directory: str, *arguments: str) -> str:
    command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{directory}/tmux", *arguments]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def unescape_text(displayed: str) -> str:
    def decode_escape(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else SIMPLE_ESCAPES[escape[2]]

    return re.sub(r"\\u\{([0-9A-F]+)\}|\\([nrt])", decode_escape, displayed)


def strip_padding(text: str) -> str:
    """Removes spaces, and the dotted circles that are the base of isolated combining marks."""
    return text.replace(" ", "").replace(DOTTED_CIRCLE, "")


def read_displayed_value(directory: str, case_index: int) -> str:
    """Waits for the complete frame of `case_index`, and returns the value in the case panel."""
    for _ in range(3000):
        rows = run_tmux(directory, "capture-pane", "-p").split("\n")
        if rows[ROWS - 2].startswith(f" Case {case_index - 1} passed"):
            break
        time.sleep(0.01)
    else:
        sys.exit(f"timed out waiting for case {case_index}")
    end = next(row for row in range(5, 11) if " code points, " in rows[row])
    box_matches = [re.match(r"│(.*?) +│[│╭╰]", row) for row in rows[5:end]]
    if not all(box_matches):
        sys.exit(f"case {case_index} corrupted the panel border")
    displayed = "".join(row[1] for row in box_matches if row)
    return (
        strip_padding(unescape_text(displayed.replace(" ", "")))
        .removeprefix('▸v"')
        .removesuffix('"')
    )


def main() -> None:
    scalars = [code for code in range(0x110000) if not 0xD800 <= code <= 0xDFFF]
    values = [
        scalars[start : start + SCALARS_PER_CASE]
        for start in range(0, len(scalars), SCALARS_PER_CASE)
    ]
    static_values = ",\n".join(
        '"' + "".join(f"\\U{code:08X}" for code in value) + '"' for value in values
    )
    with tempfile.TemporaryDirectory() as directory:
        plan = f"[fields.v.partitions]\nall = {{ list = ['a'], static = [{static_values}] }}\n"
        Path(directory, "plan.toml").write_text(plan)
        sortie = [str(Path(sys.argv[1]).resolve()), "--store", "sortie.db"]
        command = [*sortie, "open", "plan.toml", "--only", "static"]
        size = ["-x", str(COLUMNS), "-y", str(ROWS)]
        run_tmux(directory, "new-session", "-d", "-c", directory, *size, *command)
        try:
            for case_index, value in enumerate(values, start=1):
                run_tmux(directory, "send-keys", "a")
                expected, displayed = (
                    strip_padding("".join(map(chr, value))),
                    read_displayed_value(directory, case_index),
                )
                if displayed != expected:
                    pairs = zip(expected, displayed.ljust(len(expected)), strict=False)
                    first_mismatch = next((ord(a) for a, b in pairs if a != b), value[-1])
                    sys.exit(f"the screen differs from the value at U+{first_mismatch:04X}")
        finally:
            run_tmux(directory, "kill-server")
    print(f"{len(scalars):,} scalar values were read back unchanged from tmux")


if __name__ == "__main__":
    main()
