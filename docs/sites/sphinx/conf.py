"""Fails the build when a scenario's `expect` lines no longer hold, and hosts Slurmscope with the site."""

import os
import subprocess
from pathlib import Path

SCENARIOS = sorted(Path(__file__).parent.glob("*.case"))
subprocess.run(["slurmscope", "check", *SCENARIOS], check=True)

project = "Cluster FAQ"
html_extra_path = [str(scenario) for scenario in SCENARIOS]
html_static_path = [os.environ["SLURMSCOPE_DIST"]]
html_js_files = [("embed/slurm-scope.js", {"type": "module"})]
