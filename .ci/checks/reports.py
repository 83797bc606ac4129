"""Injects markup into every text of a report, and parses each format with an independent parser."""

import os
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import html5lib
import openpyxl
from markdown_it import MarkdownIt

TEXTS = [
    "=1+1",
    '"><img src=x>',
    "a|b *c* `d` _e_",
    "[f](http://example.test) www.example.test",
    "&amp; ]]> {{ 7*7 }}",
    "_x0041_ 007",
]
INJECTED_TAGS = {"img", "a", "em", "del", "s"}


def run_sortie(*arguments: str, tester: str = "tester") -> None:
    environment = {**os.environ, "SORTIE_TESTER": tester, "SORTIE_STORE": "store.db"}
    command = [os.environ["SORTIE"], *arguments]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode in (0, 1), result.stderr


def record_sessions() -> None:
    Path("plan.toml").write_text(
        "[target]\ncommand = ['grep', '-qx', 'plain']\nstdin = '{value}'\n"
        "[fields.value.partitions]\n"
        f"any = {{ list = ['plain'], example = 'plain' }}\nodd = {{ static = {TEXTS!r} }}\n"
    )
    for text in TEXTS:
        run_sortie(
            "run", "plan.toml", "--only=static", f"--build={text}", f"--charter={text}", tester=text
        )
        run_sortie("note", "--case=1", "--", text)
    for extension in ("html", "md", "xlsx"):
        run_sortie("report", "-o", f"report.{extension}")
    run_sortie("report", "last", "-o", "report.xml")


def parse_html(source: str) -> ElementTree.Element:
    page: ElementTree.Element = html5lib.HTMLParser(strict=True, namespaceHTMLElements=False).parse(
        source
    )
    return page


def assert_contains_texts(format_name: str, rendered: str, texts: list[str]) -> None:
    for text in texts:
        assert text in rendered, f"{format_name} does not contain {text!r}"
    print(f"{format_name}: markup is escaped")


def check_html() -> None:
    page = parse_html(Path("report.html").read_text())
    assert not page.findall(".//img") and len(page.findall(".//script")) == 1
    assert_contains_texts("html", "".join(page.itertext()), TEXTS)


def check_markdown() -> None:
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    page = parse_html(
        "<!DOCTYPE html><title>x</title>" + markdown.render(Path("report.md").read_text())
    )
    assert not INJECTED_TAGS & {element.tag for element in page.iter()}
    assert_contains_texts(
        "md", "".join(cell.text or "" for cell in page.iter("td")), [f'"{text}"' for text in TEXTS]
    )
    assert_contains_texts(
        "md notes", "".join("".join(note.itertext()) for note in page.iter("blockquote")), TEXTS
    )


def check_workbook() -> None:
    workbook = openpyxl.load_workbook("report.xlsx")
    assert all(
        cell.data_type != "f" for sheet in workbook for row in sheet.iter_rows() for cell in row
    )
    notes = [str(cell.value) for cell in workbook["Notes"]["F"]]
    assert_contains_texts("xlsx", "\n".join(notes), TEXTS)


def check_junit() -> None:
    suites = ElementTree.parse("report.xml").getroot()
    assert suites.get("failures") == "1"
    assert_contains_texts(
        "junit", "\n".join(it.get("value", "") for it in suites.iter("property")), TEXTS[-1:]
    )


with tempfile.TemporaryDirectory() as directory:
    os.chdir(directory)
    record_sessions()
    check_html()
    check_markdown()
    check_workbook()
    check_junit()
