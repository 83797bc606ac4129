"""Prints the number of cases per second that Hypothesis runs for a trivial property."""

import time

from hypothesis import given, settings
from hypothesis import strategies as st

examples: list[str] = []


@settings(max_examples=5000, database=None, deadline=None, derandomize=True)
@given(st.text(min_size=1, max_size=20))
def record_example(value: str) -> None:
    examples.append(value)


# The first call builds Hypothesis's Unicode tables, so it is excluded from the measurement.
record_example()
examples.clear()
start = time.perf_counter()
record_example()
print(len(examples) / (time.perf_counter() - start))
