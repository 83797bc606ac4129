"""Compares sortie with unicodedata2, fontTools, iconv and the C library's widths."""

import ctypes
import importlib
import json
import locale
import re
import subprocess
import sys
import tempfile
import unicodedata
from collections.abc import Iterator
from typing import Any

# Neither package ships type stubs.
ucd = importlib.import_module("unicodedata2")
fonttools = importlib.import_module("fontTools.unicodedata")

SORTIE = sys.argv[1]
SCALARS = "".join(chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000)
UTF_CHARSETS = ["UTF-16BE", "UTF-16LE", "UTF-32BE", "UTF-32LE", "UTF-7"]
# The charsets whose tables are the same in iconv and in the WHATWG standard.
CODE_PAGES = [
    "KOI8-R",
    "IBM866",
    *(f"ISO-8859-{part}" for part in (*range(1, 12), 13, 14, 15, 16)),
]


def run_with_stdin(data: bytes, *command: str) -> bytes:
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def decode_all_scalars() -> Iterator[dict[str, Any]]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(SCALARS.encode())
        file.flush()
        command = [SORTIE, "decode", "--json", "--file", file.name]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as decoder:
            yield from map(json.loads, decoder.stdout or [])


def build_expected_row(char: str) -> dict[str, Any]:
    row = {
        "code_point": f"U+{ord(char):04X}",
        "decimal": ord(char),
        "category": ucd.category(char),
        "script": fonttools.Scripts.NAMES[fonttools.script(char)],
        "block": fonttools.block(char),
        "utf8": char.encode().hex(" ").upper(),
        "utf16be": char.encode("utf-16be").hex(" ").upper(),
        "utf16le": char.encode("utf-16le").hex(" ").upper(),
        "utf32": char.encode("utf-32be").hex(" ").upper(),
    }
    if name := ucd.name(char, None):
        row["name"] = name
    return row


def is_valid_alias_or_label(char: str, name: str) -> bool:
    if ucd.category(char) == "Cc":
        # unicodedata2 has no aliases, and those of the controls never change.
        return unicodedata.lookup(name) == char
    return re.fullmatch(rf"<(reserved|noncharacter|private-use)-{ord(char):04X}>", name) is not None


def compute_expected_width(char: str) -> int:
    if ucd.category(char) in ("Mn", "Me"):
        return 0
    return 2 if ucd.east_asian_width(char) in "WF" else 1


def check_rows() -> Iterator[str]:
    locale.setlocale(locale.LC_CTYPE, "C.UTF-8")
    wcwidth = ctypes.CDLL(None).wcwidth
    for char, row in zip(SCALARS, decode_all_scalars(), strict=True):
        expected = build_expected_row(char)
        if not expected.items() <= row.items():
            yield f"{expected} is not in {row}"
        if "name" not in expected and not is_valid_alias_or_label(char, row["name"]):
            yield f"wrong label in {row}"
        if row["utf7"].encode().decode("utf-7") != char:
            yield f"wrong UTF-7 in {row}"
        if not row["shown"].isascii() and wcwidth(ord(char)) != compute_expected_width(char):
            yield f"{row['code_point']} is displayed unescaped, but wcwidth differs from its Unicode width"


def check_charsets() -> Iterator[str]:
    for charset in UTF_CHARSETS + CODE_PAGES:
        text = SCALARS.encode()
        if charset in CODE_PAGES:
            command = ["iconv", "-c", "-f", charset, "-t", "UTF-8"]
            every_byte = bytes(range(256))
            text = subprocess.run(
                command, input=every_byte, capture_output=True, check=False
            ).stdout
        iconv_output = run_with_stdin(text, "iconv", "-f", "UTF-8", "-t", charset)
        if not text or run_with_stdin(text, SORTIE, "convert", "--to", charset) != iconv_output:
            yield f"{charset} is encoded differently from iconv"
        if run_with_stdin(iconv_output, SORTIE, "convert", "--from", charset) != text:
            yield f"{charset} from iconv is decoded incorrectly"


def check_notations() -> Iterator[str]:
    text = SCALARS.encode()
    for notation in ("code-points", "decimal", "names", "escapes", "html", "percent"):
        encoded = run_with_stdin(text, SORTIE, "convert", "--to", notation)
        if run_with_stdin(encoded, SORTIE, "convert", "--from", notation) != text:
            yield f"{notation} does not round-trip every scalar value"


def main() -> None:
    mismatches = [*check_rows(), *check_charsets(), *check_notations()]
    print(
        *mismatches[:40],
        f"{len(SCALARS):,} scalar values, {len(mismatches)} mismatches",
        sep="\n",
    )
    sys.exit(bool(mismatches))


if __name__ == "__main__":
    main()
