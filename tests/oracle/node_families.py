"""The families of `generate` in which nodes take time or fall short, and in which jobs take turns."""

from random_case import Case

SINFO = ["sinfo", "sinfo -N -o '%8N %18T %8t %E'", "squeue"]


def by_the_minute(c: Case) -> None:
    c.unit = 1
    c.waves = [(2, 5), (2, 4), (1, 4), (0, 2), (0, 3), (0, 2), (0, 0), (0, 0)]
    c.reports = SINFO


def set_state(c: Case, *states: str) -> str:
    state = c.pick(*states)
    return f"scontrol update NodeName={c.node()} State={state}" + " Reason=repair" * (state in ("DRAIN", "DOWN"))


def second_partition(c: Case, settings: str = "") -> None:
    c.partitions.append(f"PartitionName=side Nodes={c.span()}{settings}")
    c.options.append(lambda: c.maybe(0.3, "-p side", "-p main,side"))


def power(c: Case) -> None:
    by_the_minute(c)
    c.conf |= {"SuspendProgram": "/etc/slurm/suspend.sh", "ResumeProgram": "/etc/slurm/resume.sh",
               "SuspendTime": c.pick(30, 60, 100, 300), "SuspendTimeout": c.pick(30, 30, 90), "ResumeTimeout": c.pick(120, 300)}
    c.node_lines[0] += c.maybe(0.3, " Weight=10")
    if c.rng.random() < 0.7:
        c.add_nodes("cloud", c.rng.randint(2, 4), 2, c.cpus // 2, 1, "State=CLOUD" + c.maybe(0.4, " Weight=5", " Weight=20"))
    for name, *values in (("SuspendRate", "1", "6", "0"), ("ResumeRate", "1", "2", "6", "0"), ("ReturnToService", "1", "2"),
                          ("SuspendExcNodes", "n1", "n[1-3]", "n[1-3]:1", "n[1-3]:2"), ("SuspendExcStates", "DOWN", "DRAIN", "CLOUD"),
                          ("SlurmctldParameters", "idle_on_node_suspend", f"max_powered_nodes={len(c.nodes) - 1}")):
        if value := c.maybe(0.3, *values):
            c.conf[name] = value
    if c.rng.random() < 0.4:
        second_partition(c, c.maybe(0.8, " SuspendTime=INFINITE", " SuspendTime=200", " ResumeTimeout=60", " PowerDownOnIdle=YES"))
        if c.rng.random() < 0.2:
            c.conf["SuspendExcParts"] = "side"
    c.sched += [c.maybe(0.2, "requeue_on_resume_failure")]
    c.files["hardware"] = [f"BootTime={c.pick(25, 45, 100)}", c.maybe(0.6, *(f"NodeName={c.node()} BootTime={time}"
                                                                             for time in ("never", "never", "400", "5")))]
    c.options.append(lambda: c.maybe(0.15, "--no-requeue", f"-w {c.node()}", f"-d after:{c.job_id()}" * bool(c.submitted)))
    # With ReturnToService=2 the next ping brings back a node that was set down, and pings are not driven.
    down = [] if c.conf.get("ReturnToService") == "2" else ["DOWN"]
    c.events.append(lambda: c.maybe(0.5, f"scancel {c.job_id()}", *[set_state(
        c, "POWER_DOWN", "POWER_DOWN_ASAP", "POWER_DOWN_FORCE", "POWER_UP", "POWER_UP", "RESUME", "RESUME", "DRAIN", *down)] * 3))


def registration(c: Case) -> None:
    c.waves, c.reports = [(5, 8), (2, 4), (1, 3), (0, 0)], SINFO
    c.nodes, c.node_lines, c.cpus = [], [], 0
    threads, lines = int(c.pick(1, 2)), c.files.setdefault("hardware", [])
    c.add_nodes("n", c.rng.randint(3, 5), 2, 4, threads, c.maybe(0.2, "CPUs=8"))
    memory = int(c.node_lines[0].split("RealMemory=")[1].split()[0])
    for node in c.rng.sample(c.nodes, 2):
        sockets, cores, found = c.rng.choice([(2, 4, threads)] * 4 + [(1, 4, threads), (2, 4, 1), (1, 8, threads), (2, 8, threads)])
        lines.append(f"NodeName={node} CPUs={sockets * cores * found} Boards=1 SocketsPerBoard={sockets} CoresPerSocket={cores} "
                     f"ThreadsPerCore={found} RealMemory={c.pick(memory, memory + 500, memory - 1, memory * 95 // 100, memory // 2)}")
    if value := c.maybe(0.2, "node_reg_mem_percent=90"):
        c.conf["SlurmctldParameters"] = value
    if value := c.maybe(0.1, "config_overrides"):
        c.conf["SlurmdParameters"] = value
    if c.rng.random() < 0.6:
        model = c.maybe(0.6, "a100")
        kind, named = f"gpu:{model}".rstrip(":"), f" Type={model}" * bool(model)
        c.conf["GresTypes"] = "gpu"
        c.add_nodes("g", 2, 2, 4, threads, f"Gres={kind}:4")
        counts = {node: int(c.pick(4, 4, 3, 2, 0)) for node in ("g1", "g2")}
        counts["g1"] = counts["g1"] or 1
        if c.rng.random() < 0.4:
            c.files["gres.conf"] = ["AutoDetect=nvml"]
            lines += [f"NodeName={node} Gres={kind}:{count}" for node, count in counts.items()]
        else:
            c.files["gres.conf"] = [f"NodeName={node} Name=gpu{named} File=/dev/nvidia[0-{count - 1}]"
                                    for node, count in counts.items() if count]
        c.options.append(lambda: c.maybe(0.35, "--gres=gpu:1", "--gres=gpu:4", f"--gres={kind}:2"))
    if c.rng.random() < 0.35:
        c.unit = 1
        c.conf |= {"SuspendProgram": "/bin/true", "ResumeProgram": "/bin/true", "SuspendTime": "200"}
        c.add_nodes("cloud", 2, 2, 4, threads, "State=CLOUD")
        memory = int(c.node_lines[-1].split("RealMemory=")[1].split()[0])
        lines += ["BootTime=25", f"NodeName=cloud1 RealMemory={memory * int(c.pick(85, 95)) // 100}"]
        c.waves += [(1, 3), (0, 0), (0, 0)]
    c.options.append(lambda: c.maybe(0.15, f"-w {c.node()}"))
    c.events.append(lambda: c.maybe(0.6, set_state(c, "RESUME", "RESUME", "UNDRAIN", "IDLE", "DRAIN", "DOWN")))


def completing(c: Case) -> None:
    by_the_minute(c)
    c.waves[0] = (6, 9)
    c.files["hardware"] = [c.maybe(0.8, "EpilogTime=20", "EpilogTime=70", "EpilogTime=150"),
                           f"NodeName={c.node()} EpilogTime={c.pick(100, 400, 'never')}"]
    c.conf |= {"CompleteWait": c.pick(0, 0, 32, 100), "Licenses": "matlab:2"}
    c.sched += [c.maybe(0.3, "reduce_completing_frag")]
    if c.rng.random() < 0.3:
        c.conf |= {"PreemptType": "preempt/partition_prio", "PreemptMode": c.pick("REQUEUE", "CANCEL")}
        second_partition(c, " PriorityTier=5")
    elif c.rng.random() < 0.5:
        second_partition(c)
    c.options.append(lambda: c.maybe(0.3, "-L matlab:2", f"-w {c.node()}", f"-d afterany:{c.job_id()}" * bool(c.submitted)))
    c.events.append(lambda: c.maybe(0.5, f"scancel {c.job_id()}", f"scontrol requeue {c.job_id()}",
                                    set_state(c, "DOWN", "DRAIN", "RESUME")))


def reboot(c: Case) -> None:
    by_the_minute(c)
    c.conf |= {"RebootProgram": "/sbin/reboot", "ResumeTimeout": "300"}
    c.files["hardware"] = [f"BootTime={c.pick(45, 100, 200)}"]
    c.options.append(lambda: c.maybe(0.1, f"-w {c.node()}"))
    c.options.append(lambda: c.maybe(0.03, "--reboot"))
    c.events.append(lambda: c.maybe(0.3, f"sbatch --reboot -N{c.pick(1, 2)} -t 5 --wrap 'sleep 2m'"))
    c.events.append(lambda: c.maybe(0.8, set_state(c, "CANCEL_REBOOT", "DRAIN"), *[
        f"scontrol reboot {c.maybe(0.5, 'ASAP ')}{c.maybe(0.5, 'nextstate=RESUME ', 'nextstate=RESUME ', 'nextstate=DOWN ')}"
        f"{c.maybe(0.3, 'reason=kernel ')}{c.pick(c.node(), c.span())}"] * 4))
    if c.rng.random() < 0.3:
        c.files["hardware"].append(f"NodeName={c.node()} BootTime={c.pick('never', 400)}")


def active(c: Case) -> None:
    """Active against available features."""
    by_the_minute(c)
    c.node_lines[0] += " Features=ib,fast,slow"
    c.reports = ["sinfo -N -o '%8N %18T %20f %b'", "squeue"]
    c.options.append(lambda: c.maybe(0.7, "-C fast", "-C slow", "-C 'ib&slow'", "-C 'fast|slow'", "--prefer=slow"))
    c.setup.append(f"scontrol update NodeName={c.span()} ActiveFeatures=ib,fast")
    changes = ("ActiveFeatures=ib,fast", "ActiveFeatures=slow", "ActiveFeatures=ib,slow", "ActiveFeatures=ib,fast,slow",
               "ActiveFeatures=eth", "AvailableFeatures=ib,fast,slow,eth", "AvailableFeatures=ib,slow")
    c.events.append(lambda: c.maybe(0.7, *(f"scontrol update NodeName={c.pick(c.node(), c.span())} {change}" for change in changes)))


def gang(c: Case) -> None:
    by_the_minute(c)
    c.waves[0], c.reports = (6, 9), ["squeue"]
    c.conf |= {"PreemptMode": "GANG", "SchedulerTimeSlice": c.pick(30, 30, 45, 60, 100), "DefMemPerCPU": "500"}
    c.partitions[0] += f" OverSubscribe={c.pick('FORCE:2', 'FORCE:2', 'FORCE:3', 'YES:2')}"
    c.options = [lambda: c.maybe(0.6 * ("YES:" in c.partitions[0]), "--oversubscribe")]
    if c.rng.random() < 0.2:
        c.conf |= {"SelectType": "select/linear", "SelectTypeParameters": "CR_Memory"}
    if c.rng.random() < 0.4:
        c.conf |= {"PreemptMode": "SUSPEND,GANG", "PreemptType": "preempt/partition_prio"}
        second_partition(c, f" PriorityTier=5 OverSubscribe=FORCE:{c.pick(1, 2)}")
    c.events.append(lambda: c.maybe(0.3, f"scancel {c.job_id()}", f"scontrol {c.pick('suspend', 'resume')} {c.job_id()}"))
