"""Scenarios that are long in one way, and one made of a real site's submissions."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

SUBMISSION = re.compile(r"-dt +(?P<at>\S+) -e submit_batch_job \| -sim-walltime +(?P<runs>\S+) --uid=(?P<user>\w+) "
                        r"-J \S+ (?P<options>.*) pseudo.job")


def on_ten_nodes(submissions: Iterable[str]) -> str:
    return "\n".join(["-- slurm.conf --", "MaxJobCount=2000000", "NodeName=n[1-10] CPUs=32 RealMemory=128000",
                      "PartitionName=p Nodes=ALL Default=YES", "-- commands --", *submissions, "run", ""])


def chain(jobs: int) -> str:
    return on_ten_nodes(f"a$ sbatch -t 10 {f'-d afterok:{before} ' * (before > 0)}--wrap 'sleep 60'" for before in range(jobs))


def singleton(jobs: int) -> str:
    return on_ten_nodes(["a$ sbatch -t 10 -J x -d singleton --wrap 'sleep 60'"] * jobs)


def queue(jobs: int) -> str:
    return on_ten_nodes(f"u{job % 50}$ sbatch -t {10 + job % 50} -c{1 + job % 8} --mem=1G --wrap 'sleep {100 + job * 37 % 400}'"
                        for job in range(jobs))


# With the number of jobs from which each one's growth is measured.
LONG: dict[str, tuple[Callable[[int], str], int]] = {
    "a chain of `afterok`": (chain, 500),
    "one `singleton` after another": (singleton, 200),
    "all submitted at once": (queue, 1000),
}


def real_site(configuration: Path, events: Path) -> str:
    """From the files of the UB CCR Slurm simulator: a folder with its configuration, and an event file."""
    lines = [f"-- {name} --\n{(configuration / name).read_text()}" for name in ("slurm.conf", "gres.conf", "topology.conf")]
    script = (configuration / "sacctmgr.script").read_text().splitlines()
    lines += ["-- commands --", *(f"sacctmgr {line}" for line in script if line.startswith(("add ", "modify ")))]
    now = 0
    for job in SUBMISSION.finditer(events.read_text()):
        at, runs = int(float(job["at"])), int(float(job["runs"]))
        if at > now:
            lines.append("run {}:{:02}".format(*divmod(at - now, 60)))
            now = at
        lines.append(f"{job['user']}$ sbatch {' '.join(job['options'].split())}" + f" --wrap 'sleep {runs}'" * (runs >= 0))
    return "\n".join([*lines, "run", "schedule", ""])
