"""A worker that fills in a web form with Playwright. Its argument is the page: a URL or a file."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright


def run_case(page: Page, url: str, values: dict[str, Any]) -> dict[str, Any]:
    page.goto(url)
    page.get_by_label("Name").fill(values["name"])
    page.get_by_role("button", name="Sign up").click()
    outcome = page.locator("#member:visible, #problem:visible")
    text = outcome.text_content()
    if outcome.get_attribute("id") == "problem":
        return {"observed": "rejected", "message": text}
    return {"observed": "accepted", "output": text}


def main() -> None:
    url = sys.argv[1] if "://" in sys.argv[1] else Path(sys.argv[1]).resolve().as_uri()
    with sync_playwright() as playwright:
        # Without a Chromium on the PATH, Playwright uses the one that it installs itself.
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for line in sys.stdin.buffer:
            case = json.loads(line)
            response = run_case(page, url, case["values"])
            print(json.dumps({"id": case["id"], **response}), flush=True)


if __name__ == "__main__":
    main()
