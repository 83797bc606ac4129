"""Runs a harness in each language against a store that is correct, truncates, or drops NUL.

A store-and-fetch test passes even if its literals are wrong, so each store also prints the bytes it receives.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CHECK_DIRECTORY = Path(__file__).parent.resolve()
EXAMPLE_DIRECTORY = CHECK_DIRECTORY.parents[2] / "sessions" / "harness"
SORTIE = sys.argv[1]
JAR_PATTERNS = ["junit-*", "opentest4j*", "apiguardian-api", "picocli", "univocity-parsers"]
JUNIT_CLASSPATH = ":".join(
    str(jar) for name in JAR_PATTERNS for jar in Path("/usr/share/java").glob(f"{name}.jar")
)
COMPILER_FLAGS = ["-Wall", "-Wextra", "-Werror", "-trigraphs", "-o", "built"]

TEXTS = [
    *[
        "",
        "a\x001",
        "??/ ???=",
        "\xe9a\x7f0",
        "\\u000a \\\\u0022 \\",
        "*/ /* // # \"\"\" ''' `${x}`",
    ],
    *[
        "\r\n\t\x85\u2028\u2029",
        "\u202eabc\u2066",
        "\ufeffe\u0301\u212b",
        "\U0001f600\U0010ffff",
    ],
    *[
        "\ud800",
        "a\udfffb",
        "\ud800\\u0041",
        "\xe9\\\\u0041",
        "\ud83d\ude00",
        "{{ x }} %s",
        "null",
    ],
    "".join(map(chr, range(0x300))),
    "\0\U0001f600\u6f22" * 25_000,
]
VALUES = [text.encode(errors="surrogatepass") for text in TEXTS] + [
    b"\xff",
    b"a\xc0\x80",
]

PLAN = """
[fields.name.partitions]
hard = {{ static = [{values}] }}
plain = {{ text = {{ scripts = ["Latin", "Han", "Deseret"], length = "1..20" }}, example = "Ada" }}
[fields.age.partitions]
known = {{ number = {{ min = 0, max = 130 }}, example = 30 }}
negative = {{ static = [-1], expect = "reject" }}
[fields.kind]
choices = ["person", "firm"]
[fields.staff]
when = 'kind == "firm"'
partitions.some = {{ number = {{ min = 1, max = 9, step = 0.5 }} }}
[fields.trade]
when = 'kind == "firm"'
choices = ["bakery"]
"""


@dataclass
class Language:
    name: str
    file: str
    prelude: str
    call: str
    fetch: str
    build: list[str]
    run: list[str]

    def encode_expected_value(self, value: bytes) -> bytes | None:
        """Returns the bytes that the store should print, or None if no string can represent `value`."""
        if self.name in ("c", "cpp"):
            return value
        try:
            text = value.decode(errors="strict" if self.name == "rust" else "surrogatepass")
        except UnicodeDecodeError:
            return None
        if self.name in ("rust", "python"):
            return value
        units = text.encode("utf-16le", errors="surrogatepass")
        return units if units.decode("utf-16le", errors="surrogatepass") == text else None


PUT_CALL = "put(index, name, age)"
LANGUAGES = [
    Language(
        *(
            "rust",
            "test.rs",
            "store.rs",
            PUT_CALL,
            "NAMES.lock().unwrap().get(&index).cloned()",
        ),
        build=[
            "rustc",
            "--edition=2021",
            "--test",
            "-Dwarnings",
            "-o",
            "built",
            "test.rs",
        ],
        run=["./built", "--nocapture"],
    ),
    Language(
        *("python", "test_it.py", "store.py", PUT_CALL, "names[index]"),
        build=[sys.executable, "-m", "py_compile", "test_it.py"],
        run=[sys.executable, "test_it.py"],
    ),
    Language(
        *("javascript", "test.js", "store.js", PUT_CALL, "names.get(index)"),
        build=["node", "--check", "test.js"],
        run=["node", "test.js"],
    ),
    Language(
        *("java", "HarnessTest.java", "store.java", PUT_CALL, "names.get(index)"),
        build=["javac", "-encoding", "ascii", "-cp", JUNIT_CLASSPATH, "HarnessTest.java"],
        run=[
            "java",
            "-cp",
            f".:{JUNIT_CLASSPATH}",
            "org.junit.platform.console.ConsoleLauncher",
            "-cHarnessTest",
        ],
    ),
    Language(
        *("c", "test.c", "store.c", "put(index, name, name_len, age)"),
        fetch="output_len = names[index].length, names[index].bytes",
        build=["gcc", "-std=c11", *COMPILER_FLAGS, "test.c"],
        run=["./built"],
    ),
    Language(
        *(
            "cpp",
            "test.cpp",
            "store.c",
            "put(index, name.data(), name.size(), age) == 0",
        ),
        fetch="std::string(names[index].bytes, names[index].length)",
        build=["g++", "-std=c++17", *COMPILER_FLAGS, "test.cpp"],
        run=["./built"],
    ),
]


def run_command(command: list[str], fault: str = "", should_pass: bool = True) -> str:
    environment = os.environ | {"FAULT": fault}
    result = subprocess.run(command, env=environment, capture_output=True, check=False)
    output = (result.stdout + result.stderr).decode(errors="replace")
    if (result.returncode == 0) != should_pass or not (should_pass or "records failed" in output):
        sys.exit(
            f"{command[0]} with FAULT={fault} exited with {result.returncode}:\n{output[-3000:]}"
        )
    return result.stdout.decode(errors="replace")


def build_harness(language: Language, *flags: str) -> int:
    """Writes and compiles a harness, and returns its record count."""
    command = [
        SORTIE,
        "harness",
        "plan.toml",
        "--json",
        "--seed=1",
        "--echo=name",
        *flags,
    ]
    command += ["--lang", language.name, "--prelude", str(CHECK_DIRECTORY / language.prelude)]
    harness = json.loads(
        run_command([*command, "--call", language.call, "--fetch", language.fetch])
    )
    Path(language.file).write_text(harness["source"], encoding="utf-8")
    run_command(language.build)
    return int(harness["records"])


def check_problem_values(language: Language) -> None:
    build_harness(language, "-n20")
    lines = run_command(language.run).splitlines()
    stored = {bytes.fromhex(line[7:]) for line in lines if line.startswith("stored ")}
    for value in VALUES:
        if language.encode_expected_value(value) not in stored | {None}:
            sys.exit(f"{language.name} did not receive {value[:60]!r}")
    for fault in ("cut", "drop"):
        run_command(language.run, fault, should_pass=False)
    print(
        f"{language.name}: values are exact, the correct store passes, both faults fail", flush=True
    )


def check_scale(language: Language) -> None:
    start = time.monotonic()
    record_count = build_harness(language, "-n100000", "--only=random")
    seconds = time.monotonic() - start
    if record_count < 100_000:
        sys.exit(f"{language.name} has only {record_count} records")
    run_command(language.run)
    print(
        f"{language.name}: {record_count:,} records built in {seconds:.0f} s, and passed",
        flush=True,
    )


def check_example() -> None:
    command = [
        SORTIE,
        "harness",
        str(EXAMPLE_DIRECTORY / "contacts.toml"),
        "--seed=7",
        "--lang=python",
    ]
    command += ["--prelude", str(EXAMPLE_DIRECTORY / "address_book.py"), "--echo=name"]
    source = run_command(
        [*command, "--call=book.add(index, name, age)", "--fetch=book.name(index)"]
    )
    Path("test_contacts.py").write_text(source, encoding="utf-8")
    run_command([sys.executable, "-m", "pytest", "test_contacts.py"])


def main() -> None:
    """Checks the languages named in `sys.argv[2:]`, or all of them."""
    selected_languages = [
        language for language in LANGUAGES if language.name in sys.argv[2:]
    ] or LANGUAGES
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        values = ", ".join(f'{{ hex = "{value.hex()}" }}' for value in VALUES)
        Path("plan.toml").write_text(PLAN.format(values=values))
        check_example()
        for check in (check_problem_values, check_scale):
            for language in selected_languages:
                check(language)


if __name__ == "__main__":
    main()
