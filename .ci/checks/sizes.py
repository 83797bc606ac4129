"""Compares `sortie size` with mpmath over populations from 1 to above 2^64."""

import itertools
import json
import math
import subprocess
import sys
from fractions import Fraction
from typing import Any

import mpmath  # type: ignore[import-untyped]

mpmath.mp.dps = 80
POPULATIONS = [None, 1, 2, 20, 103, 1000, 3273, 3275, 10**6, 10**9 + 7, 2**53 + 1, 2**64, 10**30]
CONFIDENCES = ["80", "95", "99", "99.999"]
PERCENTAGES = ["0.001", "0.1", "1", "5", "10", "50"]


def parse_percentage(percent: str) -> Any:
    return mpmath.mpf(percent) / 100


def compute_size_for_rate(population: int | None, confidence: str, rate: str) -> int:
    log_alpha = mpmath.log(1 - parse_percentage(confidence))
    size_with_replacement = int(mpmath.ceil(log_alpha / mpmath.log(1 - parse_percentage(rate))))
    if population is None:
        return size_with_replacement
    passing_count = population - math.ceil(Fraction(rate) / 100 * population)

    def is_sufficient(sample_count: int) -> bool:
        if sample_count > passing_count:
            return True
        log_gamma = mpmath.loggamma
        log_miss_probability = (
            log_gamma(passing_count + 1)
            - log_gamma(passing_count - sample_count + 1)
            - log_gamma(population + 1)
            + log_gamma(population - sample_count + 1)
        )
        return bool(log_miss_probability <= log_alpha + mpmath.mpf("1e-40"))

    low, high = 1, population
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if is_sufficient(middle) else (middle + 1, high)
    return low


def compute_size_for_margin(population: int | None, confidence: str, margin: str) -> int:
    size = (
        mpmath.sqrt(2)
        * mpmath.erfinv(parse_percentage(confidence))
        / (2 * parse_percentage(margin))
    ) ** 2
    if population is not None:
        size = size / (1 + (size - 1) / population)
    return int(mpmath.ceil(size - mpmath.mpf("1e-40")))


def main() -> int:
    passed_count = failed_count = 0
    function_by_flag = {"--rate": compute_size_for_rate, "--margin": compute_size_for_margin}
    for population, confidence, percentage, flag in itertools.product(
        POPULATIONS, CONFIDENCES, PERCENTAGES, function_by_flag
    ):
        arguments = ["size", "--json", "--confidence", confidence, flag, percentage]
        if population is not None:
            arguments += ["--population", str(population)]
        actual = json.loads(subprocess.check_output([sys.argv[1], *arguments]))["samples"]
        expected = function_by_flag[flag](population, confidence, percentage)
        if actual == expected:
            passed_count += 1
        else:
            failed_count += 1
            print(f"sortie {' '.join(arguments)}: {actual}, expected {expected}")
    print(f"sizes: {passed_count} passed, {failed_count} failed")
    return int(failed_count > 0)


if __name__ == "__main__":
    sys.exit(main())
