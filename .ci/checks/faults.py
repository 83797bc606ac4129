"""Runs `sortie run` on faults of real programs and checks each finding against the expected result.

Usage: faults.py [--seeds 1,2,3] [--samples N] [NAME...]
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Json = dict[str, Any]

MAX_CALLS_TO_FIRST_FAILURE = 1000
# The regex that the cause must match, for each kind of reference fault.
CAUSE_PATTERN_BY_KIND = {
    "small-set": r"contains (U\+|any of)",
    "position": r"starts with U\+",
    "adjacent-pair": "the sequence",
    "length+alignment": r"straddles a multiple of \d+ bytes",
    "length-bytes": r"\d+ bytes or more",
    "length-window": r"\d+ to \d+ characters",
    "large-class": "that were tried fail",
}
ENVIRONMENT = {**os.environ, "LC_ALL": "C.UTF-8"}


def read_faults() -> list[Json]:
    files = [Path(os.environ["SHARED"], "faults.jsonl"), Path(__file__).with_suffix(".jsonl")]
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def is_failing_input(fault: Json, value: str, directory: str) -> bool:
    input_bytes = value.encode()
    result = subprocess.run(
        fault["command"],
        input=input_bytes,
        capture_output=True,
        cwd=directory,
        env=ENVIRONMENT,
        check=False,
    )
    return result.returncode != 0 or (fault["echo"] and result.stdout != input_bytes)


def run_sortie(directory: str, *arguments: str) -> list[Json]:
    command = [os.environ["SORTIE"], "--store", f"{directory}/sortie.db", "--json", *arguments]
    result = subprocess.run(
        command, capture_output=True, cwd=directory, env=ENVIRONMENT, check=False
    )
    if result.returncode > 1:
        sys.exit(f"{arguments[0]} exited with {result.returncode}: {result.stderr.decode()}")
    return [json.loads(line) for line in result.stdout.splitlines()]


def build_flags(fault: Json) -> list[str]:
    text_flags = [f"--{name}={fault[name]}" for name in ("chars", "length") if fault[name]]
    return [*text_flags, *(["--echo"] if fault["echo"] else []), "--", *fault["command"]]


def build_minimal_input(fault: Json) -> str:
    return "".join(chr(int(code, 16)) * count for code, count in fault["smallest"])


def find_misattributed_code_points(fault: Json, cause: str) -> list[str]:
    """Returns the code points in `cause` that are not in the failing set of `fault`."""
    ranges = [entry.split("..") for entry in fault.get("fails_on", {}).get("code_points", [])]
    spans = [range(int(bounds[0], 16), int(bounds[-1], 16) + 1) for bounds in ranges]
    reported_codes = re.findall(r"U\+([0-9A-F]+)", re.sub(r"\(.*?\)", "", cause))
    return [
        code
        for code in reported_codes
        if spans and not any(int(code, 16) in span for span in spans)
    ]


def list_problems(
    fault: Json, findings: list[Json], cases: list[Json], directory: str
) -> list[str]:
    if not findings:
        return ["not found"]
    problems = []
    first_failure = next(case["index"] for case in cases if case["verdict"] == "fail")
    if first_failure >= MAX_CALLS_TO_FIRST_FAILURE:
        problems.append(f"first failed at call {first_failure}")
    values = [finding["minimal"]["value"] for finding in findings]
    size, expected_size = (
        min(len(value.encode()) for value in values),
        len(build_minimal_input(fault).encode()),
    )
    if size > expected_size:
        problems.append(f"minimized to {size} bytes, not {expected_size}")
    problems += [
        f"{value!a} does not fail"
        for value in values
        if not is_failing_input(fault, value, directory)
    ]
    # A set of characters may fail in two ways, such as a crash and wrong output.
    if len(findings) > fault.get("findings", 2 if fault.get("kind") == "small-set" else 1):
        problems.append(f"{len(findings)} findings")
    for cause in (finding["cause"] for finding in findings):
        if not re.search(fault.get("says") or CAUSE_PATTERN_BY_KIND[fault["kind"]], cause):
            problems.append(f"explained as: {cause}")
        problems += [
            f"U+{code} is wrongly reported as failing"
            for code in find_misattributed_code_points(fault, cause)
        ]
    return problems


def check_fault(fault: Json, run_flags: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as directory:
        if not is_failing_input(fault, build_minimal_input(fault), directory):
            print(f"skip {fault['name']}: the installed program does not have this fault")
            return True
        findings = run_sortie(directory, "run", *run_flags, *build_flags(fault))[0]["findings"]
        cases = run_sortie(directory, "cases", "last")
        problems = list_problems(fault, findings, cases, directory)
    first_failure = next((case["index"] + 1 for case in cases if case["verdict"] == "fail"), None)
    header = f"{'FAIL' if problems else 'ok  '} {fault['name']}: found at call {first_failure} of {len(cases)}"
    lines = [finding["cause"] for finding in findings] + [f"! {line}" for line in problems]
    print("\n       ".join([header, *lines]), flush=True)
    return not problems


def check_cat_has_no_findings(run_flags: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as directory:
        findings = run_sortie(directory, "run", *run_flags, "--echo", "--", "cat")[0]["findings"]
    print(f"{'FAIL' if findings else 'ok  '} cat: {len(findings)} findings")
    return not findings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="1")
    parser.add_argument("--samples", help="random samples per partition, to shorten the run")
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    faults = [
        fault for fault in read_faults() if not options.names or fault["name"] in options.names
    ]
    results = []
    with ThreadPoolExecutor(os.cpu_count()) as executor:
        for seed in options.seeds.split(","):
            run_flags = ["--seed", seed, *(["-n", options.samples] if options.samples else [])]
            results += [executor.submit(check_fault, fault, run_flags) for fault in faults]
            if not options.names:
                results.append(executor.submit(check_cat_has_no_findings, run_flags))
    return 0 if all(result.result() for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
