"""Checks `sortie combine` on PICT's test suite and on the benchmark models: SORTIE DATA."""

import csv
import itertools
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from pict_model import Model, Row

# Whether each partial row, as (column, level) pairs, is satisfiable.
SatisfiabilityCache = dict[tuple[tuple[int, int], ...], bool]

# PICT accepts these by dropping a constraint on an unknown parameter.
INTENTIONALLY_REJECTED = {
    "cons037.txt",
    "cons038.txt",
    "cons070.txt -c",
    "cons072.txt /C",
    "cons103.txt -C",
    "cons104.txt /c",
    "cons105.txt /C",
    "cons109.txt -c",
    "cons110.txt /c",
    "modl019.txt -c",
}


def run_combine(
    sortie: str, directory: Path, arguments: list[str]
) -> subprocess.CompletedProcess[str]:
    command = [sortie, "combine", *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)


def list_column_sets(model: Model) -> Iterator[tuple[int, ...]]:
    """Yields every set of columns whose combinations PICT guarantees to cover."""
    columns = range(len(model.names))
    sub_model_columns = {column for members, _ in model.sub_models for column in members}
    unit_count = len(model.sub_models) + len(columns) - len(sub_model_columns)
    order_option = model.options.get("o", "2")
    order = unit_count if order_option == "max" else int(float(order_option))
    sub_models = [
        (members, sub_order or min(order, len(members))) for members, sub_order in model.sub_models
    ]
    for members, sub_order in sub_models:
        yield from itertools.combinations(members, sub_order)
    for column_set in itertools.combinations(columns, min(order, unit_count)):
        if all(
            len(set(column_set) & set(members)) <= sub_order for members, sub_order in sub_models
        ):
            yield column_set


def parse_rows(model: Model, table: str) -> list[list[list[int]]]:
    """Returns the levels that match each cell. There can be several, as a model may repeat a value."""
    header, *lines = csv.reader(table.splitlines(), delimiter="\t")
    assert header == model.names, f"the header is {header}"
    negative_prefix = model.get_option_character("n", "~")
    levels_by_column: list[dict[str, list[int]]] = [{} for _ in header]
    for levels_by_name, values in zip(levels_by_column, model.values, strict=True):
        for level, value in enumerate(values):
            for name in value.names:
                levels_by_name.setdefault(negative_prefix * value.is_negative + name, []).append(
                    level
                )
    return [
        [
            levels_by_name[cell]
            for levels_by_name, cell in zip(levels_by_column, line or [""], strict=True)
        ]
        for line in lines
    ]


def check_table(model: Model, table: str) -> int:
    """Asserts that every row is valid and every satisfiable tuple is covered. Returns the row count."""
    rows = parse_rows(model, table)
    row_masks = [[0] * len(values) for values in model.values]
    positive_mask = 0
    for row_index, cells in enumerate(rows):
        interpretations = (
            dict(enumerate(interpretation)) for interpretation in itertools.product(*cells)
        )
        row = next((row for row in interpretations if model.is_satisfiable(row, 1)), None)
        assert row is not None, f"row {row_index + 1} is not valid"
        positive_mask |= (model.count_negatives(row) == 0) << row_index
        for column, levels in enumerate(cells):
            for level in levels:
                row_masks[column][level] |= 1 << row_index
    cache: SatisfiabilityCache = {}
    for columns in list_column_sets(model):
        tuple_masks = [-1]
        for column in columns:
            tuple_masks = [
                mask & level_mask for mask in tuple_masks for level_mask in row_masks[column]
            ]
        if all(mask & positive_mask for mask in tuple_masks):
            continue
        tuples = itertools.product(*(range(len(row_masks[column])) for column in columns))
        for level_tuple, mask in zip(tuples, tuple_masks, strict=True):
            if not mask & positive_mask:
                required_cells = dict(zip(columns, level_tuple, strict=True))
                if mask:
                    assert not model.is_satisfiable(required_cells, 0), (
                        f"{required_cells} is covered only by rows with a negative value"
                    )
                else:
                    assert is_impossible(model, required_cells, cache), (
                        f"{required_cells} is missing"
                    )
    return len(rows)


def is_impossible(model: Model, row: Row, cache: SatisfiabilityCache) -> bool:
    """Returns whether `row` is unsatisfiable. Checks small, often cached subsets first."""
    for size in range(1, len(row) + 1):
        for part in itertools.combinations(row.items(), size):
            if part not in cache:
                cache[part] = model.is_satisfiable(dict(part), 1)
            if not cache[part]:
                return True
    return False


def check_output(directory: Path, arguments: list[str], table: str) -> int:
    model = Model({argument[1].lower(): argument[3:] for argument in arguments[1:]})
    model.parse((directory / arguments[0]).read_text())
    try:
        return 0 if "s" in model.options else check_table(model, table)
    except AssertionError as error:
        sys.exit(f"{directory.name}: {shlex.join(arguments)}: {error}")


def list_suite_commands(suite: Path) -> Iterator[tuple[Path, list[str], bool]]:
    for listing in sorted(suite.glob("*/.tests")):
        for command, outcome in re.findall(
            r"^([^#\n].*?)->\s*(\w+)", listing.read_text(), re.MULTILINE
        ):
            arguments = shlex.split(command.replace("%curdir%", ""))
            # PICT's driver splits its commands at every space, quoted or not.
            if outcome == "BAD_OPTION":
                arguments = [part for argument in arguments for part in argument.split(" ")]
            yield listing.parent, arguments, outcome == "SUCCESS"


def check_suite(sortie: str, suite: Path) -> None:
    commands, failures = list(list_suite_commands(suite)), []
    for directory, arguments, should_succeed in commands:
        result = run_combine(sortie, directory, arguments)
        if result.returncode != (
            0 if should_succeed and shlex.join(arguments) not in INTENTIONALLY_REJECTED else 2
        ):
            failures.append(f"{shlex.join(arguments)} exits {result.returncode}\n{result.stderr}")
        elif result.returncode == 0:
            check_output(directory, arguments, result.stdout)
    if failures or not commands:
        sys.exit("\n".join(failures) or f"no commands in {suite}")
    print(f"pict: {len(commands)} commands of the suite exit with the expected code")


def check_models(sortie: str, directory: Path) -> None:
    jobs = list(
        csv.DictReader((directory / "reference.tsv").read_text().splitlines(), delimiter="\t")
    )
    for job in jobs:
        arguments = [f"{job['model']}.pict", f"/o:{job['strength']}"]
        result = run_combine(sortie, directory, arguments)
        result.check_returncode()
        row_count = check_output(directory, arguments, result.stdout)
        if job["pict_rows"] and row_count > int(job["pict_rows"]):
            sys.exit(f"{shlex.join(arguments)}: {row_count} rows, and PICT has {job['pict_rows']}")
    print(f"pict: {len(jobs)} benchmark arrays are valid, complete and no larger than PICT's")


if __name__ == "__main__":
    program, data_directory = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2])
    check_suite(program, data_directory / "pict-suite")
    check_models(program, data_directory / "models")
