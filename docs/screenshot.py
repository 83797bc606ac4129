"""Generates docs/screenshot.png from a real session in tmux.

Usage: python docs/screenshot.py target/release/sortie
It needs tmux, Pillow and the DejaVu Sans Mono fonts.
"""

import re
import subprocess
import sys
import tempfile
import time
import unicodedata
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

Color = tuple[int, int, int]
Palette = dict[int, Color]

# Colors by SGR code. 39 is the default foreground, and 49 the default background.
DARK_PALETTE: Palette = {
    31: (240, 113, 120),
    32: (140, 205, 130),
    33: (230, 192, 110),
    36: (100, 200, 215),
    39: (216, 222, 233),
    49: (26, 29, 36),
}
FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, MARGIN = 25, 15, 29, 24
COLUMNS, ROWS = 120, 26

PLAN = """
name = "signup"
charter = "Names and ages on the sign-up form"
minutes = 90

[fields.name.partitions]
latin = { pattern = "[A-Z][a-z]{2,9}", example = "Ada" }
greek = { text = { chars = '[\\x{3B1}-\\x{3C9}\\x{200B}]', length = "1..8" } }
cyrillic = { text = { chars = '[\\x{410}-\\x{44F}]', length = "1..8" } }
too_long = { text = { chars = "[a-z]", length = "41..200" }, expect = "reject" }

[fields.age.partitions]
adult = { number = { min = 18, max = 120 }, example = 30 }
minor = { number = { min = 0, max = 17 }, expect = "reject" }
"""


def apply_sgr_sequence(style: set[int], parameters: str) -> set[int]:
    """Returns the SGR codes that are active after a sequence with `parameters` is applied to `style`."""
    parameters = re.sub(r"38;5;(\d)\b", r"3\1", parameters)
    for code in (int(part or 0) for part in parameters.split(";")):
        reset_codes = {0: style, 22: {1, 2}, 27: {7}}.get(code, set())
        style = style - reset_codes - (set(range(30, 40)) if 30 <= code < 40 else set()) | {code}
    return style


def render_capture(capture: str, columns: int, palette: Palette) -> Image.Image:
    """Renders `capture`, the output of `tmux capture-pane -e`, as an image."""
    lines = capture.splitlines()
    size = (columns * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, palette[49])
    draw = ImageDraw.Draw(image)
    fonts = [ImageFont.truetype(f"DejaVuSansMono{face}.ttf", FONT_SIZE) for face in ("", "-Bold")]
    style: set[int] = set()
    for row, line in enumerate(lines):
        x, y = MARGIN, MARGIN + row * CELL_HEIGHT
        for parameters, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if not character:
                style = apply_sgr_sequence(style, parameters)
                continue
            foreground = next(
                (palette[code] for code in style if code in range(30, 38)), palette[39]
            )
            background = palette[49]
            if 2 in style:
                red, green, blue = (
                    (3 * a + 2 * b) // 5 for a, b in zip(foreground, background, strict=True)
                )
                foreground = (red, green, blue)
            if 7 in style:
                draw.rectangle((x, y, x + CELL_WIDTH, y + CELL_HEIGHT - 1), fill=foreground)
                foreground = background
            draw.text((x, y), character, font=fonts[1 in style], fill=foreground)
            if unicodedata.category(character) not in ("Mn", "Me"):
                x += CELL_WIDTH * (2 if unicodedata.east_asian_width(character) in "WF" else 1)
    return image


class ScriptedTester:
    """Runs a manual session for a simulated form that fails on a zero-width space."""

    def __init__(self, directory: str) -> None:
        self.socket = f"{directory}/tmux"

    def run_tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *arguments]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout

    def send_keys(self, *keys: str, expected_pattern: str) -> str:
        """Sends `keys`, and returns the screen text when it matches `expected_pattern`."""
        self.run_tmux("send-keys", *keys)
        for _ in range(500):
            if re.search(expected_pattern, screen := self.run_tmux("capture-pane", "-p")):
                return screen
            time.sleep(0.02)
        raise TimeoutError(f"no {expected_pattern} on:\n{screen}")

    def run_session(self) -> None:
        """Records verdicts and minimizes the first failure, then stops at a later failing case."""
        screen, is_minimized = self.send_keys(expected_pattern="╭ Case 0 "), False
        while True:
            case_index = int(re.findall(r"╭ Case (\d+)", screen)[0])
            should_fail = re.search(r"▸ name .*200B", screen) is not None
            if should_fail and case_index > 90 and " · random" in screen:
                self.send_keys("y", expected_pattern="Copied")
                return
            key = "b" if should_fail else "r" if "should be rejected" in screen else "a"
            screen = self.send_keys(key, expected_pattern=f"╭ Case {case_index + 1} ")
            if should_fail and not is_minimized:
                is_minimized = True
                self.send_keys(
                    "n",
                    "The greeting comes up blank",
                    "Tab",
                    "b",
                    "Enter",
                    expected_pattern="Saved",
                )
                screen = self.send_keys("i", expected_pattern="· minimizing")


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "signup.toml").write_text(PLAN)
        tester = ScriptedTester(directory)
        command = [str(binary), "open", "signup.toml", "--build", "v1.4", "--seed", "7"]
        size = ["-x", str(COLUMNS), "-y", str(ROWS)]
        environment = [
            "env",
            "-u",
            "NO_COLOR",
            "-u",
            "DISPLAY",
            f"SORTIE_STORE={directory}/sortie.db",
        ]
        tester.run_tmux("new-session", "-d", "-c", directory, *size, *environment, *command)
        try:
            tester.run_session()
            image = render_capture(
                tester.run_tmux("capture-pane", "-p", "-e"), COLUMNS, DARK_PALETTE
            )
        finally:
            tester.run_tmux("kill-server")
    image.quantize(64).save(Path(__file__).with_suffix(".png"), optimize=True)


if __name__ == "__main__":
    main()
