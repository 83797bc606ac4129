"""Sends SIGKILL to a headless run, the TUI, an import and store creation, at random times."""

import contextlib
import fcntl
import json
import os
import pty
import random
import re
import select
import sqlite3
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyte

SORTIE = sys.argv[1]
RUN_ARGUMENTS = ["run", str(Path("sessions/demo.toml").resolve()), "--seed", "5", "-n", "400"]
MANUAL_PLAN = '[fields.name.partitions]\nany = { text = { length = "1..20" } }\n'
OUTCOME_BY_KEY = {"a": "accepted", "r": "rejected", "b": "broke", "x": "blocked", "s": "skipped"}
rng = random.Random(2027)


def run_sortie(store: Path, *arguments: str) -> list[Any]:
    result = subprocess.run(
        [SORTIE, "--json", "--store", store, *arguments], capture_output=True, check=False
    )
    assert result.returncode in (0, 1), result.stderr.decode()
    return [json.loads(line) for line in result.stdout.splitlines()]


def kill_after(seconds: float, store: Path, *arguments: str) -> bool:
    """Kills sortie after `seconds`, and returns whether it was still running."""
    null = subprocess.DEVNULL
    child = subprocess.Popen([SORTIE, "--store", store, *arguments], stdout=null, stderr=null)
    time.sleep(seconds)
    child.kill()
    return child.wait() < 0


def measure_seconds(store: Path, *arguments: str) -> float:
    start = time.monotonic()
    run_sortie(store, *arguments)
    return time.monotonic() - start


def assert_store_consistent(store: Path) -> None:
    """Asserts that `store` passes the integrity check, and that its running totals equal a recount."""
    if not store.exists():
        return
    with contextlib.closing(sqlite3.connect(store)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        if db.execute("PRAGMA user_version").fetchone() == (0,):
            assert not db.execute("SELECT name FROM sqlite_schema").fetchall(), (
                "the migration was partially applied"
            )
            return
        recount_queries = {
            "SELECT session, pool, origin, verdict, finding, cases FROM tallies": """
                SELECT id >> 32, ifnull(pool, 0), origin, verdict, ifnull(finding, 0), count(*) FROM cases
                WHERE verdict IS NOT NULL GROUP BY 1, 2, 3, 4, 5""",
            "SELECT id, samples FROM pools WHERE samples > 0": """
                SELECT pool, count(DISTINCT sample) FROM cases
                WHERE origin = 'random' AND verdict IN ('pass', 'fail') GROUP BY 1""",
        }
        for totals, recount in recount_queries.items():
            assert sorted(db.execute(totals)) == sorted(db.execute(recount)), totals
        unassigned_query = """SELECT count(*) FROM cases WHERE verdict = 'fail' AND origin <> 'baseline'
                      AND ifnull(finding, 0) NOT IN (SELECT id FROM findings)"""
        assert db.execute(unassigned_query).fetchone() == (0,)


class ReferenceRun:
    """An uninterrupted run, its bundle, and the duration of each step."""

    def __init__(self, directory: Path) -> None:
        self.bundle = str(directory / "run.jsonl")
        self.run_time = measure_seconds(directory / "run.db", *RUN_ARGUMENTS)
        self.cases = run_sortie(directory / "run.db", "cases", "last")
        run_sortie(directory / "run.db", "export", "last", "-o", self.bundle)
        self.import_time = measure_seconds(directory / "import.db", "import", self.bundle)
        self.start_time = measure_seconds(
            directory / "start.db", *RUN_ARGUMENTS, "--only", "static"
        )

    def resume_and_compare(self, store: Path) -> None:
        assert_store_consistent(store)
        sessions = run_sortie(store, "sessions")
        if not sessions:
            run_sortie(store, *RUN_ARGUMENTS)
        elif sessions[0]["ending"] is None:
            run_sortie(store, "resume")
        assert run_sortie(store, "cases", "last") == self.cases
        assert_store_consistent(store)

    def kill_headless_run(self, store: Path) -> bool:
        was_killed = kill_after(rng.uniform(0, self.run_time), store, *RUN_ARGUMENTS)
        self.resume_and_compare(store)
        return was_killed

    def kill_migration(self, store: Path) -> bool:
        was_killed = kill_after(rng.uniform(0, self.start_time), store, *RUN_ARGUMENTS)
        self.resume_and_compare(store)
        return was_killed

    def kill_import(self, store: Path) -> bool:
        was_killed = kill_after(rng.uniform(0, self.import_time), store, "import", self.bundle)
        assert_store_consistent(store)
        if not run_sortie(store, "sessions"):
            run_sortie(store, "import", self.bundle)
        assert run_sortie(store, "cases", "last") == self.cases
        return was_killed


@contextlib.contextmanager
def start_tui(store: Path, *arguments: str) -> Iterator[tuple[int, Callable[[int], None]]]:
    """Yields the TUI's pty and a function that waits for a case index. Kills the TUI on exit."""
    master_fd, slave_fd = pty.openpty()
    fcntl.ioctl(slave_fd, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    child = subprocess.Popen(
        [SORTIE, "--store", store, *arguments],
        stdin=slave_fd,
        stdout=slave_fd,
        stderr=slave_fd,
        start_new_session=True,
    )
    screen = pyte.Screen(80, 24)
    stream = pyte.ByteStream(screen)

    def get_screen_text() -> str:
        # `screen.display` raises an error where half of a wide character is overwritten.
        return "\n".join("".join(screen.buffer[y][x].data for x in range(80)) for y in range(24))

    def wait_for_case(index: int) -> None:
        while not re.search(rf"Case {index}\b", get_screen_text()):
            assert select.select([master_fd], [], [], 20)[0], get_screen_text()
            stream.feed(os.read(master_fd, 1 << 16))

    try:
        yield master_fd, wait_for_case
    finally:
        child.kill()
        child.wait()
        os.close(master_fd)
        os.close(slave_fd)


def kill_manual_session(store: Path) -> bool:
    """Checks that SIGKILL loses no acknowledged verdict or note.

    A verdict is acknowledged when the next case is displayed, and a note when its command exits.
    """
    plan = store.with_suffix(".toml")
    plan.write_text(MANUAL_PLAN)
    keys = ["a", *rng.choices(list(OUTCOME_BY_KEY), k=rng.randrange(12))]
    with start_tui(store, "open", str(plan)) as (master_fd, wait_for_case):
        for index, key in enumerate(keys):
            wait_for_case(index)
            os.write(master_fd, key.encode())
        wait_for_case(len(keys))
        run_sortie(store, "note", "kept")
        os.write(master_fd, b"aaa")
        time.sleep(rng.uniform(0, 0.02))
    assert_store_consistent(store)
    cases = run_sortie(store, "cases", "last")
    assert [case["observed"] for case in cases[: len(keys)]] == [
        OUTCOME_BY_KEY[key] for key in keys
    ]
    assert [note["text"] for note in run_sortie(store, "show", "last")[0]["notes"]] == ["kept"]
    verdict_count = sum(case["verdict"] is not None for case in cases)
    with start_tui(store, "resume") as (_, wait_for_case):
        wait_for_case(verdict_count)
    assert run_sortie(store, "cases", "last")[: len(cases)] == cases
    return True


def main() -> None:
    kill_count = int(sys.argv[2])
    with tempfile.TemporaryDirectory() as reference_directory:
        reference = ReferenceRun(Path(reference_directory))
        scenarios = [
            reference.kill_headless_run,
            kill_manual_session,
            reference.kill_import,
            reference.kill_migration,
        ]
        completed_count = 0
        while completed_count < kill_count:
            with tempfile.TemporaryDirectory() as directory:
                # A command that exited before the signal is not counted.
                completed_count += scenarios[completed_count % len(scenarios)](
                    Path(directory) / "sortie.db"
                )
    print(f"crashes: {kill_count} passed, 0 failed")


if __name__ == "__main__":
    main()
