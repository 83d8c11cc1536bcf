"""A case's `hardware` section, and the stand-ins for the site's programs that act it out. See README.md."""

import re
from pathlib import Path

from case import expand

Facts = dict[str, str]
SHAPE = ("cpus", "boards", "socketsperboard", "corespersocket", "threadspercore", "realmemory")
# The recorder itself stops and starts the nodes' daemons, so these have nothing to do.
POWER_PROGRAMS = r"(?im)^((?:Suspend|Resume|ResumeFail)Program)=\S+"


def setting(conf: str, name: str) -> str | None:
    found: list[str] = re.findall(rf"(?im)^[^#\n]*?\b{name}=([^\s,]+)", conf)
    return found[-1] if found else None


def length(text: str) -> int | None:
    """`90`, `3m` or `never`, in seconds."""
    number = re.fullmatch(r"(\d+)([smhd]?)", text)
    return int(number[1]) * {"m": 60, "h": 3600, "d": 86400}.get(number[2], 1) if number else None


class Hardware:
    def __init__(self, work: Path, text: str, nodes: list[str]) -> None:
        self.work = work
        self.facts: dict[str, Facts] = {node: {} for node in nodes}
        for line in text.splitlines():
            pairs = {key.lower(): value for key, value in re.findall(r"(\w+)=(\S+)", line.partition("#")[0])}
            for node in expand(pairs["nodename"]) if "nodename" in pairs else nodes:
                self.facts[node] |= pairs
        self.is_measured = self._mentions(*SHAPE)
        for folder in ("epilogs", "reboots", "features", "cpuinfo"):
            (work / folder).mkdir()

    def boot_time(self, node: str) -> int | None:
        if "boottime" not in self.facts[node]:
            raise LookupError(f"{node} boots, so the section `hardware` must give its BootTime")
        seconds = length(self.facts[node]["boottime"])
        return seconds if seconds is None else max(1, seconds)

    def epilog_time(self, node: str) -> int | None:
        return length(self.facts[node].get("epilogtime", "0"))

    def act_out(self, files: dict[str, str]) -> None:
        """Swaps the programs and the detection of GPUs that the files name for stand-ins."""
        conf = re.sub(POWER_PROGRAMS, r"\1=/bin/true", files["slurm.conf"])
        reboot = self._program("reboot", f": >{self.work}/reboots/${{SLURM_NODE_NAME:-$LOCKSTEP_NODE}}")
        conf = re.sub(r"(?im)^RebootProgram=.*", f"RebootProgram={reboot}", conf)
        if self._mentions("epilogtime"):
            slow = "|".join(node for node in self.facts if self.epilog_time(node) != 0) or "''"
            mark = f"{self.work}/epilogs/$SLURM_JOB_ID.$SLURMD_NODENAME"
            body = (f"case $SLURMD_NODENAME in {slow}) trap 'kill $!; exit 0' USR1; /bin/sleep 100000 >/dev/null 2>&1 & "
                    f"echo $$ >{self.work}/$$.new; /bin/mv {self.work}/$$.new {mark}; wait;; esac")
            conf = re.sub(r"(?im)^Epilog=.*", "", conf) + f"Epilog={self._program('epilog', body)}\n"
        files["slurm.conf"] = conf
        if "helpers.conf" in files:
            files["helpers.conf"] = "".join(self._helper(*line) for line in enumerate(files["helpers.conf"].splitlines(True)))
        if self._mentions("gres") and setting(files.get("gres.conf", ""), "AutoDetect"):
            files["gres.conf"] = re.sub(r"(?im)^.*AutoDetect=.*\n", "", files["gres.conf"]) + self._detected_gpus()

    def environment(self, node: str, shown: Facts) -> dict[str, str]:
        """What makes the node's daemon see its hardware. `shown` is its record, for what the section leaves open."""
        if not self.is_measured:
            return {}
        own = {key.lower(): value for key, value in shown.items()}
        facts = self.facts[node]
        cores, threads, memory = (int((own | facts)[key]) for key in ("corespersocket", "threadspercore", "realmemory"))
        sockets = int(facts["socketsperboard"]) * int(facts.get("boards", 1)) if "socketsperboard" in facts else int(own["sockets"])
        if "cpus" in facts and "socketsperboard" not in facts:
            sockets, cores, threads = int(facts["cpus"]), 1, 1
        cpuinfo = self.work / "cpuinfo" / node
        cpuinfo.write_text("".join(
            f"processor : {cpu}\nphysical id : {cpu // (cores * threads)}\nsiblings : {cores * threads}\n"
            f"core id : {cpu // threads % cores}\ncpu cores : {cores}\n\n" for cpu in range(sockets * cores * threads)))
        return {"LOCKSTEP_CPUINFO": str(cpuinfo), "LOCKSTEP_CPUS": str(sockets * cores * threads),
                "LOCKSTEP_MEGABYTES": str(memory), "HWLOC_SYNTHETIC": f"package:{sockets} core:{cores} pu:{threads}"}

    def _mentions(self, *keys: str) -> bool:
        return any(key in facts for facts in self.facts.values() for key in keys)

    def _program(self, name: str, body: str) -> Path:
        path = self.work / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def _helper(self, number: int, line: str) -> str:
        """One of a line's features is active: the one that the node was last given."""
        offered = re.search(r"(?i)\bFeature=(\S+)", line)
        if not offered:
            return line
        for node, facts in self.facts.items():
            active = [name for name in facts.get("activefeatures", "").split(",") if name in offered[1].split(",")]
            (self.work / "features" / f"{node}.{number}").write_text([*active, *offered[1].split(",")][0] + "\n")
        state = f"{self.work}/features/$LOCKSTEP_NODE.{number}"
        helper = self._program(f"helper{number}", f'if [ $# = 0 ]; then /bin/cat {state}; else echo "$1" >{state}; fi')
        return re.sub(r"(?i)\bHelper=\S+", f"Helper={helper}", line)

    def _detected_gpus(self) -> str:
        lines = ""
        for node, facts in self.facts.items():
            first = 0
            for model, count in re.findall(r"gpu:(?:([^:,]+):)?(\d+)(?:,|$)", facts.get("gres", "")):
                kind, last = f" Type={model}" * bool(model), first + int(count) - 1
                lines += f"NodeName={node} Name=gpu{kind} File=/dev/nvidia[{first}-{last}]\n" * (last >= first)
                first = last + 1
        return lines
