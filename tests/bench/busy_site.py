"""What Slurm's commands print on a busy site whose jobs share nodes.

At scale 1 it has 1,000 nodes of five kinds, 20 overlapping partitions, and 2,000 users in 300 accounts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random
from typing import NamedTuple

NOW = datetime(2025, 3, 4, 10)
HOUR, DAY = 3600, 86400
FIRST_WAITING = 500_001
SETTINGS = {
    "AccountingStorageEnforce": "associations,limits,qos,safe",
    "AccountingStorageTRES": "cpu,mem,energy,node,billing,fs/disk,vmem,pages,gres/gpu",
    "AccountingStorageType": "accounting_storage/slurmdbd",
    "ClusterName": "big",
    "DefMemPerCPU": "2000",
    "GresTypes": "gpu",
    "MaxArraySize": "10001",
    "MaxJobCount": "500000",
    "NEXT_JOB_ID": "900000",
    "PriorityDecayHalfLife": "14-00:00:00",
    "PriorityMaxAge": "7-00:00:00",
    "PriorityType": "priority/multifactor",
    "PriorityWeightAge": "1000",
    "PriorityWeightFairShare": "10000",
    "PriorityWeightJobSize": "500",
    "PriorityWeightQOS": "2000",
    "SchedulerParameters": "bf_continue,bf_window=10080,bf_resolution=300,bf_max_job_test=1000,bf_max_job_user=50",
    "SchedulerType": "sched/backfill",
    "SelectType": "select/cons_tres",
    "SelectTypeParameters": "CR_CORE_MEMORY",
    "SLURM_VERSION": "25.11.7",
}


class Hardware(NamedTuple):
    nodes: int
    cpus: int
    memory: int
    features: str
    gpu_type: str = ""
    gpus: int = 0


HARDWARE = {
    "c": Hardware(500, 32, 192_000, "skylake,ib"),
    "e": Hardware(300, 128, 512_000, "milan,ib"),
    "m": Hardware(40, 64, 1_536_000, "icelake,big"),
    "g": Hardware(100, 48, 384_000, "cascade,v100", "v100", 4),
    "a": Hardware(60, 64, 1_024_000, "milan,a100", "a100", 8),
}


class Partition(NamedTuple):
    nodes: list["Node"]
    max_time: int
    popularity: int
    tier: int = 1


class Request(NamedTuple):
    """The amounts are for each node."""
    partition: str
    nodes: int
    cpus: int
    memory: int
    gpus: int
    limit: int

    def tres(self) -> str:
        gpus = f",gres/gpu={self.gpus * self.nodes}" if self.gpus else ""
        return f"cpu={self.cpus * self.nodes},mem={self.memory * self.nodes}M,node={self.nodes},billing={self.cpus * self.nodes}{gpus}"


@dataclass
class Node:
    name: str
    hardware: Hardware
    drained: bool
    partitions: list[str] = field(default_factory=list)
    used_cpus: int = 0
    used_memory: int = 0
    used_gpus: int = 0

    def has_room(self, request: Request) -> bool:
        return (not self.drained and self.used_cpus + request.cpus <= self.hardware.cpus
                and self.used_memory + request.memory <= self.hardware.memory and self.used_gpus + request.gpus <= self.hardware.gpus)

    def allocate(self, request: Request) -> str:
        """Gives the job's line for this node in `scontrol -d show job`."""
        cpu, gpu = self.used_cpus, self.used_gpus
        self.used_cpus += request.cpus
        self.used_memory += request.memory
        self.used_gpus += request.gpus
        gres = f"gpu:{self.hardware.gpu_type}:{request.gpus}(IDX:{gpu}-{self.used_gpus - 1})" if request.gpus else ""
        return f"  Nodes={self.name} CPU_IDs={cpu}-{self.used_cpus - 1} Mem={request.memory} GRES={gres} "

    def __str__(self) -> str:
        _, cpus, memory, features, gpu_type, gpus = self.hardware
        state = "IDLE+DRAIN" if self.drained else {0: "IDLE", cpus: "ALLOCATED"}.get(self.used_cpus, "MIXED")
        gres = f"gpu:{gpu_type}:{gpus}(S:0-1)" if gpus else "(null)"
        return (f"NodeName={self.name} Arch=x86_64 CoresPerSocket={cpus // 2} CPUAlloc={self.used_cpus} CPUTot={cpus} "
                f"AvailableFeatures={features} ActiveFeatures={features} Gres={gres} RealMemory={memory} AllocMem={self.used_memory} "
                f"Sockets=2 Boards=1 State={state} ThreadsPerCore=1 Weight=1 Partitions={','.join(self.partitions)}"
                + " Reason=bad" * self.drained)


def moment(seconds: float) -> str:
    return (NOW + timedelta(seconds=int(seconds))).isoformat()


def duration(seconds: int) -> str:
    days, rest = divmod(seconds, DAY)
    return f"{days}-" * (days > 0) + f"{rest // HOUR:02}:{rest // 60 % 60:02}:{rest % 60:02}"


def hostlist(nodes: list[Node]) -> str:
    numbers = {prefix: [node.name[1:] for node in nodes if node.name[0] == prefix] for prefix in HARDWARE}
    return ",".join(f"{prefix}[{own[0]}-{own[-1]}]" for prefix, own in numbers.items() if own)


class Site:
    def __init__(self, scale: float) -> None:
        self.scale, self.random = scale, Random(1)
        self.users, self.accounts = max(20, int(2000 * scale)), max(3, int(300 * scale))
        kinds = {prefix: [Node(f"{prefix}{number + 1:04}", hardware, self.random.random() < 0.02)
                          for number in range(max(2, int(hardware.nodes * scale)))] for prefix, hardware in HARDWARE.items()}
        c, e, m, g, a = kinds.values()
        self.nodes = c + e + m + g + a
        self.partitions = {
            "batch": Partition(c + e, 2 * DAY, 40), "short": Partition(c + e + m, 4 * HOUR, 15),
            "long": Partition(c[:len(c) // 2 + 1], 7 * DAY, 8), "bigmem": Partition(m, 3 * DAY, 3),
            "gpu": Partition(g + a, 2 * DAY, 12), "scav": Partition(self.nodes, DAY, 8),
        }
        for lab in range(14):
            row, kind = lab // 4, (c, e, g, a)[lab % 4]
            size = max(1, len(kind) // 12)
            self.partitions[f"lab{lab}"] = Partition(kind[row * size:][:size] or kind[:1], 7 * DAY, 1, tier=10)
        for name, partition in self.partitions.items():
            for node in partition.nodes:
                node.partitions.append(name)

    def user(self) -> int:
        """A few users submit most of the jobs."""
        return int(self.users * self.random.random() ** 2.5)

    def request(self) -> Request:
        choice, choices = self.random.choice, self.random.choices
        [(name, partition)] = choices(list(self.partitions.items()), [partition.popularity for partition in self.partitions.values()])
        hardware = choice(partition.nodes).hardware
        nodes = min(choices([1, 2, 4, 8, 16], [92, 3, 2.5, 1.5, 1])[0], max(1, len(partition.nodes) // 2))
        cpus = min(hardware.cpus, choices([1, 2, 4, 8, 16, 32], [25, 10, 25, 20, 12, 8])[0] if nodes == 1 else choice([8, 16, 32]))
        memory = min(hardware.memory, cpus * choice([16000, 24000] if name == "bigmem" else [1000, 2000, 3000, 4000, 6000]))
        gpus = choice([1, 1, 1, 2, 4]) if hardware.gpus and name != "scav" else 0
        limit = min(partition.max_time, 60 * choice([30, 60, 120, 240, 480, 720, 1440, 2880, 4320, 10080]))
        return Request(name, nodes, cpus, memory, gpus, limit)

    def job(self, number: int, user: int, request: Request, submitted: int, state: str, held: str = "") -> str:
        nodes = request.nodes if held else f"{request.nodes}-{request.nodes}"
        return (f"JobId={number} JobName=run{number % 977} UserId=u{user}({1000 + user}) GroupId=u{user}({1000 + user}) MCS_label=N/A "
                f"Nice=0 Account=acct{user % self.accounts} QOS=normal {state} Requeue=1 Restarts=0 BatchFlag=1 Reboot=0 ExitCode=0:0 "
                f"TimeLimit={duration(request.limit)} TimeMin=N/A SubmitTime={moment(submitted)} EligibleTime={moment(submitted)} "
                f"AccrueTime={moment(submitted)} Deadline=N/A Partition={request.partition} ReqNodeList=(null) ExcNodeList=(null) "
                f"NumNodes={nodes} NumCPUs={request.cpus * request.nodes} NumTasks={request.nodes} CPUs/Task={request.cpus} "
                f"ReqB:S:C:T=0:0:*:* ReqTRES={request.tres()} AllocTRES={request.tres() if held else '(null)'} Socks/Node=* "
                f"NtasksPerN:B:S:C=0:0:*:* CoreSpec=* {held}MinCPUsNode={request.cpus} MinMemoryNode={request.memory}M MinTmpDiskNode=0 "
                "Features=(null) DelayBoot=00:00:00 OverSubscribe=OK Contiguous=0 Licenses=(null) Network=(null) "
                f"Command=/home/u{user}/run.sh WorkDir=/home/u{user} StdErr=/home/u{user}/o StdIn=/dev/null StdOut=/home/u{user}/o"
                + f" TresPerNode=gres/gpu:{request.gpus}" * (request.gpus > 0))

    def running_jobs(self) -> Iterator[str]:
        """Fills the nodes with the requests that find room."""
        number = 100_000
        for _ in range(int(16_000 * self.scale)):
            request = self.request()
            offered = self.partitions[request.partition].nodes
            nodes = [node for node in self.random.sample(offered, min(len(offered), 60)) if node.has_room(request)][:request.nodes]
            if len(nodes) == request.nodes:
                nodes.sort(key=lambda node: node.name)
                number, start, user = number + 1, -self.random.randrange(1, request.limit - 300), self.user()
                state = (f"Priority=5000 JobState=RUNNING Reason=None Dependency=(null) RunTime={duration(-start)} "
                         f"StartTime={moment(start)} EndTime={moment(start + request.limit)} "
                         f"NodeList={','.join(node.name for node in nodes)}")
                held = "".join(node.allocate(request) for node in nodes)
                yield self.job(number, user, request, start - self.random.randrange(2 * HOUR), state, held)

    def waiting_jobs(self) -> Iterator[str]:
        for number in range(FIRST_WAITING, FIRST_WAITING + int(10_000 * self.scale)):
            depends = self.random.random() < 0.08 and number > FIRST_WAITING
            reason = f"Dependency Dependency=afterok:{number - 1}(unfulfilled)" if depends else "Priority Dependency=(null)"
            user, request, submitted = self.user(), self.request(), -self.random.randrange(200_000)
            state = (f"Priority={self.random.randrange(1000, 12_000)} JobState=PENDING Reason={reason} RunTime=00:00:00 "
                     "StartTime=Unknown EndTime=Unknown NodeList=")
            yield self.job(number, user, request, submitted, state)

    def cluster(self) -> Iterator[str]:
        yield f"$ scontrol show config\nConfiguration data as of {moment(0)}"
        yield from (f"{name:23} = {value}" for name, value in SETTINGS.items())
        for name, (nodes, max_time, _, tier) in self.partitions.items():
            yield (f"PartitionName={name} AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL Default={'YES' if name == 'batch' else 'NO'} "
                   f"QoS=N/A DefaultTime=01:00:00 MaxNodes=UNLIMITED MaxTime={duration(max_time)} MinNodes=0 Nodes={hostlist(nodes)} "
                   f"PriorityJobFactor=1 PriorityTier={tier} OverSubscribe=NO PreemptMode=OFF State=UP "
                   f"TotalCPUs={sum(node.hardware.cpus for node in nodes)} TotalNodes={len(nodes)}")
        yield from map(str, self.nodes)

    def database(self) -> Iterator[str]:
        members = {f"acct{account}": range(account, self.users, self.accounts) for account in range(self.accounts)}
        yield "$ sacctmgr -P show qos\nName|Priority|MaxJobsPU|MaxTRESPU\nnormal|10|500|cpu=2000,gres/gpu=32\nhigh|100|20|cpu=512"
        yield "$ sacctmgr -P show assoc\nCluster|Account|User|Share|GrpTRES|QOS\nbig|root||1||normal"
        for account, users in members.items():
            yield f"big|{account}||{self.random.randrange(1, 100)}|cpu=6000|normal,high"
            yield from (f"big|{account}|u{user}|1||normal,high" for user in users)
        yield "$ sshare -a -P\nAccount|User|RawShares|NormShares|RawUsage|EffectvUsage|FairShare\nroot|||0.000000|0||"
        for account, users in members.items():
            usage = {user: self.random.randrange(10**7) for user in users}
            yield f" {account}||1|0.1|{sum(usage.values())}|0.1|"
            yield from (f"  {account}|u{user}|1|0.1|{used}|0.1|0.5" for user, used in usage.items())

    def finished_jobs(self, count: int, load: float) -> Iterator[str]:
        """Evenly spaced, so that they ask for `load` of all CPUs. Some partitions get far more than that."""
        rows: list[tuple[int, str, int, Request, int]] = []
        while len(rows) < count:
            first, request, user = len(rows), self.request(), self.user()
            tasks = self.random.choices([1, 10, 100], [97, 2.5, 0.5])[0] if request.nodes == 1 else 1
            for task in range(tasks):
                rows.append((first, f"_{task}" * (tasks > 1), user, request, max(5, int(request.limit * self.random.random() ** 2))))
        work = sum(request.nodes * request.cpus * elapsed for *_, request, elapsed in rows)
        span = work / (load * sum(node.hardware.cpus for node in self.nodes))
        yield "$ sacct -a -X -P\nJobID|User|Account|Partition|Submit|Start|Elapsed|Timelimit|NNodes|ReqTRES"
        for first, suffix, user, request, elapsed in rows:
            submitted = -span + span * first / len(rows)
            yield (f"{1000 + first}{suffix}|u{user}|acct{user % self.accounts}|{request.partition}|{moment(submitted)}|"
                   f"{moment(submitted + 60)}|{duration(elapsed)}|{duration(request.limit)}|{request.nodes}|{request.tres()}")


def queue(scale: float) -> str:
    """The site at one moment. At scale 1, about 6,000 jobs run and 10,000 wait."""
    site = Site(scale)
    jobs = [*site.running_jobs(), *site.waiting_jobs()]
    return "\n".join([*site.cluster(), *jobs, *site.database(), ""])


def history(scale: float, jobs: int, load: float) -> str:
    """The site when it is idle, and the jobs that it has run."""
    site = Site(scale)
    return "\n".join([*site.cluster(), *site.database(), *site.finished_jobs(jobs, load), ""])
