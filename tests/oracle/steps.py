"""Runs the `srun` lines of a batch script in a job that holds its nodes."""

import shlex
import subprocess
from pathlib import Path

from cluster import Cluster, wait_for


def outcomes(cluster: Cluster, job_id: str, script: str) -> str:
    """A line for each step: `runs`, `waits`, or the last of its errors. A step that waits is given up."""
    pid = (cluster.work / "jobs" / f"{job_id}.0").read_text().split()[0]
    variables = Path(f"/proc/{pid}/environ").read_text().split("\0")
    env = dict(variable.split("=", 1) for variable in variables if variable)
    uid, told, in_background = int(env["SLURM_JOB_UID"]), [], 0
    for line in script.splitlines():
        if not line.startswith("srun "):
            continue
        words = shlex.split(line)
        stays = words[-1] == "&"
        body = "echo begun" + "; exec sleep 100000" * stays
        step = subprocess.Popen(["srun", "--immediate", *words[1 : -1 - stays], "sh", "-c", body], env=env, user=uid, group=uid,
                                cwd=cluster.work / "jobs", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE, text=True)
        if step.stdout and step.stdout.readline():
            told.append("runs")
            in_background += stays
            if not stays:
                step.communicate()
                wait_for("the step to end", lambda: len(cluster.ask(f"squeue -hs -j {job_id} -o %i").split()) <= in_background + 1)
        else:
            error = step.communicate()[1].strip().splitlines()[-1]
            told.append("waits" if error.endswith("Requested nodes are busy") else error)
    return "".join(f"{outcome}\n" for outcome in told)
