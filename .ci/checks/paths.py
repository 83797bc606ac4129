"""Checks the prime paths and du-paths of small graphs, and that the generated paths tour them."""

import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any


def format_dot(graph: dict[str, Any]) -> str:
    lines = [f"{source} -> {target}" for source, target in graph["edges"]]
    lines += [f"{node} [{role}=x]" for role in ("def", "use") for node in graph.get(role, [])]
    return "digraph {\n" + "\n".join(lines) + "\n}"


def check_criterion(
    sortie: str, graph: dict[str, Any], criterion: str, expected: list[list[int]]
) -> None:
    command = [sortie, "paths", "/dev/stdin", "--criterion", criterion, "--json"]
    result = subprocess.run(
        command, input=format_dot(graph), capture_output=True, text=True, check=True
    )
    report = json.loads(result.stdout)
    requirements, paths = (
        [[int(node) for node in path] for path in report[key]] for key in ("requirements", "paths")
    )
    assert sorted(requirements) == sorted(expected), (graph["name"], criterion, requirements)
    for path in paths:
        assert all(list(edge) in graph["edges"] for edge in pairwise(path)), path
    for requirement in expected:
        subpaths = (
            path[start : start + len(requirement)] for path in paths for start in range(len(path))
        )
        assert requirement in subpaths, (graph["name"], criterion, requirement)
    print(f"{graph['name']}, {criterion}: {len(paths)} paths tour {len(expected)} requirements")


def main() -> None:
    sortie, expected_file = sys.argv[1:]
    for graph in json.loads(Path(expected_file).read_text()):
        for criterion, key in (("prime", "prime_paths"), ("all-du-paths", "du_paths")):
            if key in graph:
                check_criterion(sortie, graph, criterion, graph[key])


if __name__ == "__main__":
    main()
