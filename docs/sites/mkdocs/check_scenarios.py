"""Fails the build when a scenario's `expect` lines no longer hold, and hosts Slurmscope with the site."""

import os
import shutil
import subprocess
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError


def on_pre_build(config: MkDocsConfig) -> None:
    if subprocess.run(["slurmscope", "check", *Path(config.docs_dir).rglob("*.case")]).returncode:
        raise PluginError("a scenario no longer does what its page says")


def on_post_build(config: MkDocsConfig) -> None:
    shutil.copytree(os.environ["SLURMSCOPE_DIST"], Path(config.site_dir, "slurmscope"), dirs_exist_ok=True)
