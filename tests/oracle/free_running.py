"""Plays a case on a Slurm that runs by itself, on the real clock, and notes when each job started."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from case import Row, is_command, seconds, sections
from cluster import EPOCH, Cluster, offset, wait_for

MINUTE = 60  # Backfill rounds its plans to whole minutes of the real clock.
SETTLING = 2 * MINUTE  # The passes that the nodes' registration brings are over by then.
STARTS = "squeue -h -t all -o '%i %S %N'"


class FreeCluster(Cluster):
    """Nothing is preloaded, so no thread is parked."""

    def start_controller(self) -> None:
        del self.env["LD_PRELOAD"]
        time.sleep(-time.time() % MINUTE)
        self._spawn("slurmctld", "-D")
        wait_for("slurmctld", lambda: self.run("scontrol ping").returncode == 0, MINUTE)

    def begin(self) -> None:
        """Sets time 0 by the controller's own timers, which start a second before its statistics do."""
        time.sleep(2)
        since = re.findall(r"Data since .*\((\d+)\)", self.ask("sdiag"))[0]
        self.began = int(since) - 1 + SETTLING

    def sleep_until(self, moment: float) -> None:
        time.sleep(max(0, self.began + moment - time.time()))

    def starts(self) -> dict[str, int | None]:
        """Seconds from the controller's start to each job's, for the jobs that got nodes."""
        starts = {}
        for row in self.ask(STARTS).splitlines():
            job_id, stamp, *nodes = row.split()
            start = offset(stamp) if nodes else None
            starts[job_id] = None if start is None else start + EPOCH - self.began
        return starts


def from_start(command: str) -> str:
    """A job's `sleep` is its run time, so it counts from the job's start and not from its launch."""
    if command.startswith("sbatch") and "--wrap" not in command:
        return f"{command} --wrap 'sleep infinity'"
    return re.sub(r"\bsleep (\d+)\b", r"sleep $(((SLURM_JOB_START_TIME + \1) * 1000 - $(date +%s%3N)))e-3", command)


def play(case: Path, prefix: Path, shim: Path, work: Path) -> Iterator[Row]:
    found = sections(case.read_text())
    commands = [line.strip() for _, line in found.pop("commands") if is_command(line)]
    files = {name: "".join(f"{line}\n" for _, line in lines) for name, lines in found.items()}
    cluster = FreeCluster(prefix, shim, work, files, accounting=False)
    cluster.begin()
    now = 0
    for line in commands:
        if line.startswith("run "):
            now += seconds(line.split()[1])
            cluster.sleep_until(now)
            continue
        if time.time() > cluster.began + now + 2:
            raise TimeoutError(f"the machine is too busy to keep time: {line}")
        prompt = re.match(r"(\w+)\$ +(.*)", line)
        user, command = (prompt[1], prompt[2]) if prompt else ("root", line)
        cluster.run(from_start(command), user)
    if not (starts := cluster.starts()):
        raise ChildProcessError("Slurm took none of the jobs")
    yield {"slurm": cluster.release, "starts": starts}
