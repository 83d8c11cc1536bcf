"""Starts a real controller on each variation of a configuration, and notes whether it stays up. See README.md."""

import itertools
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from case import Row, expand
from cluster import Cluster

# Only what a second controller needs to run beside the one that keeps the database.
PLUMBING = """\
AuthType=auth/none
CredType=cred/none
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
StateSaveLocation={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmdSpoolDir={folder}/spool
ProctrackType=proctrack/pgid
MailProg=/bin/true
"""
HOST = {"slurm.conf": "NodeName=host\nPartitionName=host Nodes=host\n"}
Files = dict[str, list[str]]


def variations(found: dict[str, list[tuple[int, str]]]) -> Iterator[tuple[int, Files]]:
    """Each paragraph's first line number, and the files with its changes."""
    for is_paragraph, group in itertools.groupby(found["variations"], lambda line: bool(line[1])):
        if not is_paragraph:
            continue
        files = {name: [text for _, text in lines] for name, lines in found.items() if name.endswith(".conf")}
        paragraph = list(group)
        for _, text in paragraph:
            if text.startswith("without "):
                files["slurm.conf"] = [line for line in files["slurm.conf"] if not line.startswith(text.removeprefix("without "))]
            elif other := re.match(r"(\w+\.conf): (.*)", text):
                files.setdefault(other[1], []).append(other[2])
            else:
                files["slurm.conf"].append(text)
        yield paragraph[0][0], files


class Trial:
    def __init__(self, cluster: Cluster, number: int, files: Files) -> None:
        self.folder = folder = cluster.work / str(number)
        (folder / "dev").mkdir(parents=True)
        (folder / "spool").mkdir()
        texts = {name: "".join(f"{line}\n" for line in lines) for name, lines in files.items()}
        # The last trial's ports may not be free yet.
        texts["slurm.conf"] = PLUMBING.format(folder=folder, ports=(10_000 + number, 15_000 + number)) + texts["slurm.conf"]
        texts["cgroup.conf"] = (cluster.work / "etc/cgroup.conf").read_text()
        if "gres.conf" in texts:
            for device in expand("/dev/nvidia[0-7]"):
                Path(f"{folder}{device}").symlink_to("/dev/null")
            texts["gres.conf"] = texts["gres.conf"].replace("/dev/", f"{folder}/dev/")
        for name, text in texts.items():
            (folder / name).write_text(text)
        self.env = {"PATH": cluster.env["PATH"], "SLURM_CONF": f"{folder}/slurm.conf"}
        self.daemons: list[subprocess.Popen[bytes]] = []

    def run(self, *command: str) -> str:
        done = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=60)
        return (done.stderr if done.returncode else done.stdout).strip()

    def start(self, is_ready: Callable[[str], bool], *command: str) -> str | None:
        """What the daemon said as it ended, or None if it stays up."""
        log = self.folder / f"{command[0]}.log"
        with log.open("w") as output:
            daemon = subprocess.Popen(command, env=self.env, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        self.daemons.append(daemon)
        deadline = time.monotonic() + 90  # Slurm waits a minute for a missing file.
        while daemon.poll() is None and not is_ready(log.read_text(errors="replace")):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{command[0]} neither started nor ended in {self.folder}")
            time.sleep(0.02)
        try:
            daemon.wait(0.3)  # Backfill reads its parameters in a thread of its own.
        except subprocess.TimeoutExpired:
            return None
        if "Performing RPC: REQUEST_CONTROL" in log.read_text(errors="replace"):
            return None  # It had started. A backup's address is this machine too, so 23.11 then told itself to step down.
        said = re.findall(r"(?:error|fatal): (.*)", log.read_text(errors="replace").replace(f"{self.folder}/", ""))
        telling = [text for text in said if not text.startswith("Unable to process")]
        return telling[-1] if telling else f"ended with status {daemon.returncode}"

    def answers(self, log: str) -> bool:
        return "Running as primary controller" in log and self.run("scontrol", "show", "config").startswith("Configuration data")

    def serve(self) -> Row:
        """Starts the node n1, and submits a job that asks for nothing."""
        if ended := self.start(lambda log: "slurmd started" in log, "slurmd", "-D", "-N", "n1"):
            return {"node": ended}
        for _ in range(100):
            if "SlurmdStartTime=None" not in (node := self.run("scontrol", "show", "node", "n1")):
                break
            time.sleep(0.1)
        if reason := re.search(r"Reason=(.*?) \[", node):
            return {"node": reason[1]}
        if not (submitted := self.run("sbatch", "--parsable", "--wrap", "true")).isdigit():
            return {"job": submitted.splitlines()[-1]}
        for _ in range(25):
            if not (waiting := self.run("squeue", "-h", "-t", "PD", "-o", "%r")):
                return {}
            time.sleep(0.2)
        return {"job": waiting}

    def stop(self) -> None:
        for daemon in self.daemons:
            daemon.kill()
            daemon.wait()


def play(found: dict[str, list[tuple[int, str]]], prefix: Path, shim: Path, work: Path) -> Iterator[Row]:
    cluster = Cluster(prefix, shim, work, HOST, any("slurmdbd" in text for lines in found.values() for _, text in lines))
    yield {"slurm": cluster.ask("scontrol --version").split()[-1]}
    for number, files in variations(found):
        trial = Trial(cluster, number, files)
        if ended := trial.start(trial.answers, "slurmctld", "-D"):
            yield {"line": number, "controller": ended}
        else:
            yield {"line": number, **(trial.serve() if "serve" in found else {})}
        trial.stop()
