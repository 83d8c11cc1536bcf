"""Timing the program, and printing the figures."""

import os
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

TOP = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("SLURMSCOPE", TOP / "target" / "release" / "slurmscope"))
FEWEST_RUNS = 3
LEAST_SECONDS = 2


class Cost(NamedTuple):
    seconds: float
    output: str


@contextmanager
def as_file(text: str) -> Iterator[str]:
    with tempfile.NamedTemporaryFile("w") as file:
        print(text, end="", file=file, flush=True)
        yield file.name


def cost(*command: str | Path, keep_output: bool = False) -> Cost:
    """The CPU time of the whole program."""
    with tempfile.TemporaryFile("w+") as output:
        run = subprocess.Popen(command, stdout=output if keep_output else subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(run.pid, 0)
        run.returncode = os.waitstatus_to_exitcode(status)
        if run.returncode not in (0, 1):
            raise ChildProcessError(f"{' '.join(map(str, command))} failed")
        output.seek(0)
        return Cost(usage.ru_utime + usage.ru_stime, output.read())


def megabytes(*arguments: str) -> float:
    """Its peak memory. GNU time starts it, as a child of ours would count our memory too."""
    with tempfile.NamedTemporaryFile("r") as peak:
        cost("time", "--quiet", "--format=%M", f"--output={peak.name}", PROGRAM, *arguments)
        return int(peak.read()) / 1000


def replay_seconds(scenario: str, program: Path = PROGRAM) -> float:
    """The median. A short run is repeated often, as the kernel's time for fresh memory can triple a single one."""
    times: list[float] = []
    with as_file(scenario) as file:
        while len(times) < FEWEST_RUNS or sum(times) < LEAST_SECONDS:
            times.append(cost(program, "replay", file).seconds)
    return statistics.median(times)


def table(*rows: list[str]) -> None:
    rule = ["---", *["--:"] * (len(rows[0]) - 1)]
    print("".join(f"| {' | '.join(row)} |\n" for row in [rows[0], rule, *rows[1:]]), flush=True)
