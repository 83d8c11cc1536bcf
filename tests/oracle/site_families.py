"""The families of `generate` in which a site's own rules decide: its script, its groups and MinJobAge."""

import random

from random_case import USERS, Case


def submission_rules(c: Case) -> list[str]:
    limit, cpus = c.pick(30, 60, 90), c.pick(2, 4, 8)
    refusal = c.pick("slurm.ERROR", "slurm.ESLURM_ACCESS_DENIED", "slurm.ESLURM_INVALID_TIME_LIMIT", "2072", "slurm.FAILURE")
    return [
        f'if job.time_limit > {limit} and not job.partition then job.partition = "long" end',
        f'if job.time_limit > {limit} then job.time_limit = {limit} slurm.log_user("cut to %d minutes", {limit}) end',
        f'if job.time_limit > 120 then slurm.log_user("%d minutes is too long", job.time_limit) return {refusal} end',
        "if job.time_min == slurm.NO_VAL then job.time_min = job.time_limit / 3 end",
        f'if job.min_cpus <= {cpus} then job.partition = "{c.pick("long", "long,main", "")}" end',
        "job.partition = site.fitting(parts, job.time_limit)",
        f'if site.gpus(job) > 0 then job.partition = "gpu" job.cpus_per_task = {c.pick(1, 2)} end',
        f'if job.partition == "gpu" and not job.gres then {c.pick("job.gres = [[gpu:1]]", "return slurm.ESLURM_INVALID_GRES")} end',
        'if site.gpus(job) > 1 then job.tres_per_job = "" job.tres_per_node = "gres/gpu:1" end',
        f"if job.pn_min_memory == slurm.NO_VAL64 then job.{c.pick('min_mem_per_cpu = 500', 'pn_min_memory = 3000')} end",
        "if (job.min_mem_per_node or 0) > 8000 then job.min_mem_per_node = 8000 end",
        f"if job.min_nodes ~= slurm.NO_VAL and job.min_nodes > 1 then job.shared = slurm.JOB_SHARED_{c.pick('NONE', 'USER')} end",
        "if job.shared == 0 then job.shared = slurm.NO_VAL16 end",
        f"if job.cpus_per_task == slurm.NO_VAL16 then job.cpus_per_task = {c.pick(1, 2)} end",
        f"if job.num_tasks == slurm.NO_VAL and job.min_nodes == slurm.NO_VAL then job.num_tasks = {c.pick(1, 2)} end",
        "if job.ntasks_per_node == slurm.NO_VAL16 and job.num_tasks == slurm.NO_VAL then job.ntasks_per_node = 2 end",
        "if job.max_nodes == slurm.NO_VAL then job.max_nodes = 2 end",
        "if job.pn_min_cpus < 3 or job.pn_min_cpus == slurm.NO_VAL16 then job.pn_min_cpus = 3 end",
        'if job.partition ~= "gpu" then job.features = job.features and job.features .. "&ib" or "ib" end',
        f'if job.user_name == "bob" then job.exc_nodes = "{c.node()}" end',
        f"if uid == 2003 then job.nice = slurm.NICE_OFFSET + {c.pick(100, -100)} end",
        f'if job.user_name == "dave" then job.priority = {c.pick(0, 5000)} end',
        f"if uid == 2001 then job.site_factor = {c.pick(700, -30)} end",
        f"if job.min_cpus > 8 then job.begin_time = os.time() + {c.pick(600, 1800)} end",
        'if os.date("*t").min >= 30 then job.licenses = "solver" end',
        'if job.comment then job.licenses = "solver:" .. #job.comment end',
        'count = count + 1 if count % 3 == 0 then job.partition = "long" end',
        f"if site.waiting(uid) >= {c.pick(1, 2)} then return slurm.ESLURM_ACCOUNTING_POLICY end",
        'if job.name:match("^test") then job.time_limit = 10 job.dependency = "singleton" end',
        "if job.min_cpus > 4 then job.bitflags = job.bitflags | slurm.SPREAD_JOB end",
        'if job.user_name == "carol" then slurm.log_info("account " .. job.account) end',
    ]


def scripts(c: Case) -> None:
    c.conf |= {"JobSubmitPlugins": "lua", "GresTypes": "gpu", "Licenses": "solver:4"}
    if c.rng.random() < 0.5:
        c.conf |= {"PriorityType": "priority/multifactor", "PriorityWeightPartition": "1000"}
    c.node_lines[0] += " Features=ib"
    c.partitions.append(f"PartitionName=long Nodes={c.span()} MaxTime=3-0")
    c.partitions.append(f"PartitionName=gpu MaxTime=2:00:00 Nodes={c.add_nodes('g', 2, 2, c.cpus // 2, 1, 'Gres=gpu:4')}")
    c.files["gres.conf"] = ["NodeName=g[1-2] Name=gpu File=/dev/nvidia[0-3]"]
    c.files["site.lua"] = """\
local site = {}
function site.gpus(job) return tonumber((job.gres or job.tres_per_job or ""):match("gpu:(%d+)")) or 0 end
function site.fitting(parts, minutes)
  local best
  for _, part in pairs(parts) do
    if part.max_time >= minutes and (not best or part.max_time < best.max_time) then best = part end
  end
  return best.name
end
function site.waiting(uid)
  local count = 0
  for _, other in pairs(slurm.jobs) do
    if other.user_id == uid and other.job_state == 0 then count = count + 1 end
  end
  return count
end
return site""".splitlines()
    updates = [
        "if uid ~= 0 and job.time_limit ~= slurm.NO_VAL and job.time_limit > old.time_limit then return slurm.ESLURM_ACCESS_DENIED end",
        "if job.time_limit ~= slurm.NO_VAL then job.time_limit = math.min(job.time_limit, 45) end",
        'if job.partition and job.partition ~= old.partition then slurm.log_user("no moving") return slurm.ERROR end',
        'if job.time_limit ~= slurm.NO_VAL and old.job_state == 0 then job.partition = "long" end',
        "if job.priority == 0 then return slurm.ESLURM_DISABLED end",
    ]
    c.files["job_submit.lua"] = [
        'local site = require "site"', "local count = 0", "function slurm_job_submit(job, parts, uid)",
        *(f"  {rule}" for rule in c.rng.sample(submission_rules(c), c.rng.randint(3, 6))), "  return slurm.SUCCESS", "end",
        "function slurm_job_modify(job, old, parts, uid)", *(f"  {rule}" for rule in c.rng.sample(updates, 2)),
        "  return slurm.SUCCESS", "end"]
    c.options.append(lambda: c.maybe(0.5, "-p long", "-p gpu", "-p gpu --gres=gpu:2", "--gres=gpu:1", "-p gpu -G2", "-C ib", "-J test1",
                                     "--comment=ab", "--array=1-2", "--nice=5"))
    c.events += [lambda: c.pick(f"{c.pick(*USERS, 'root', 'root', 'root')}$ scontrol update JobId={c.job_id()} "
                                + c.pick("TimeLimit=100", "TimeLimit=20", "Partition=long", "Nice=7"), f"scontrol hold {c.job_id()}")] * 2


def groups(c: Case) -> None:
    names = ["physics", "biology", "support"]
    c.files["group"] = [f"{name}:x:{3001 + n}:{','.join(c.rng.sample(USERS, c.rng.randint(0, 2)))}" for n, name in enumerate(names)]
    c.conf["EnforcePartLimits"] = c.pick("NO", "NO", "ANY", "ALL")

    def allowed() -> str:
        return ",".join(c.rng.sample([*names, "alice"], c.rng.randint(1, 2)))

    c.partitions += [f"PartitionName=lab Nodes={c.span()} AllowGroups={allowed()}",
                     f"PartitionName=front Nodes={c.span()} AllocNodes={c.pick('login[1-2]', 'login1,localhost', 'ALL')}"]
    c.options.append(lambda: c.maybe(0.7, "-p lab", "-p lab", "-p front", "-p main,lab", "-p lab,main", "-p main,front"))
    c.events.append(lambda: c.maybe(0.5, f"scontrol update PartitionName=lab AllowGroups={c.pick(allowed(), 'ALL')}",
                                    f"scontrol update PartitionName=front AllocNodes={c.pick('login1', 'localhost', 'ALL')}"))


def forgetting(c: Case) -> None:
    c.unit = 1
    c.conf["MinJobAge"] = c.pick(300, 300, 120, 90, 30, 0)
    c.waves = [(4, 6), (2, 4), (2, 4), (1, 3), (1, 3), (1, 2), (0, 0)]
    c.options += [lambda: c.maybe(0.5, *(f"-d {kind}:{c.job_id()}{c.maybe(0.15, '_1')}"
                                         for kind in ("afterok", "afterok", "afternotok", "afterany", "after", "aftercorr"))),
                  lambda: c.maybe(0.25, "--array=1-3", "--array=1-4%1")]
    c.events.append(lambda: c.pick(f"scontrol requeue {c.job_id()}", f"scancel {c.job_id()}", f"scontrol hold {c.job_id()}",
                                   f"scontrol update JobId={c.job_id()} Nice=5"))
    c.reports = ["squeue -t all -o '%i %T'"]


def write_steps(seed: int) -> str:
    """Jobs that run one after another, each with a few `srun` lines, for the line `steps` of `record`."""
    c = Case(random.Random(f"steps-{seed}"))
    conf = [f"SelectTypeParameters={c.pick('CR_Core_Memory', 'CR_Core_Memory', 'CR_Core')}", "GresTypes=gpu",
            c.maybe(0.5, "DefMemPerCPU=500"), "PartitionName=main Nodes=ALL Default=YES",
            f"NodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore={c.pick(1, 1, 2)} RealMemory=16000 Gres=gpu:4"
            + c.maybe(0.3, " CoreSpecCount=2")]
    lines = ["-- slurm.conf --", *conf, "-- gres.conf --", "Name=gpu File=/dev/nvidia[0-3]"]
    commands = []
    for job in range(1, 13):
        shape = c.pick("-n4", "-N1 -n2 -c2", "-N2 -n4", "-N2 --ntasks-per-node=2", "-N1 --exclusive", "-N2 --exclusive", "-c4", "-N1 -n6")
        lines += [f"-- job{job}.sh --", "#!/bin/bash",
                  f"#SBATCH {shape} {c.maybe(0.4, '--mem=4000', '--mem-per-cpu=1000')} {c.maybe(0.3, '--gres=gpu:2', '-G2')}"]
        manner = c.pick("", "", "--exact", "--exact", "--exclusive", "--overlap")
        for _ in range(c.rng.randint(2, 4)):
            words = [c.pick("", "-n1", "-n1", "-N1 -n1", "-n2", "-N1 -n2", "-n4", "-n8", "-n4 -c4", "-n1 -c2", "-N2", "-N3", "-c2"), manner,
                     c.maybe(0.25, "--mem=1000", "--mem=3000", "--mem=6000", "--mem-per-cpu=500"),
                     c.maybe(0.15, "--gres=gpu:1", "--gres=gpu:3", "-G1", "--gres=none")]
            lines.append(" ".join(filter(None, ["srun", *words, "./work", c.maybe(0.6, "&")])))
        lines.append("wait")
        commands += [f"alice$ sbatch job{job}.sh", "schedule", f"steps {job} job{job}.sh", f"scancel {job}"]
    return "".join(f"{line.rstrip()}\n" for line in [*lines, "-- commands --", *commands] if line)
