"""What the families of `generate` build on."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

USERS = ["alice", "bob", "carol", "dave"]


@dataclass
class Case:
    """A cluster and a workload under construction. Each feature below adds its part."""

    rng: random.Random
    conf: dict[str, str] = field(default_factory=dict)
    sched: list[str] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)
    node_lines: list[str] = field(default_factory=list)
    partitions: list[str] = field(default_factory=list)
    files: dict[str, list[str]] = field(default_factory=dict)
    setup: list[str] = field(default_factory=list)
    shape: Callable[[], str] = str
    options: list[Callable[[], str]] = field(default_factory=list)
    events: list[Callable[[], str]] = field(default_factory=list)
    cpus: int = 0
    submitted: int = 0
    waves: list[tuple[int, int]] = field(default_factory=lambda: [(6, 9), (3, 5), (2, 4), (0, 0), (0, 0), (0, 0)])
    reports: list[str] = field(default_factory=list)
    unit: int = 10  # Minutes. Time limits, run times and pauses are multiples of it.

    def pick(self, *choices: object) -> str:
        return str(self.rng.choice(choices))

    def maybe(self, chance: float, *choices: object) -> str:
        return self.pick(*choices) if self.rng.random() < chance else ""

    def node(self) -> str:
        return self.rng.choice(self.nodes)

    def span(self) -> str:
        first = self.rng.randrange(len(self.nodes) - 1)
        return ",".join(self.nodes[first : first + self.rng.randint(2, 4)])

    def job_id(self) -> int:
        return self.rng.randint(1, max(1, self.submitted - 1))

    def add_nodes(self, prefix: str, count: int, sockets: int, cores: int, threads: int, extra: str = "") -> str:
        name = f"{prefix}[1-{count}]" if count > 1 else f"{prefix}1"
        memory = sockets * cores * self.rng.choice([2000, 4000, 8000])
        self.node_lines.append(f"NodeName={name} Sockets={sockets} CoresPerSocket={cores} "
                               f"ThreadsPerCore={threads} RealMemory={memory} {extra}".strip())
        self.nodes += [f"{prefix}{n + 1}" for n in range(count)]
        self.cpus = max(self.cpus, sockets * cores * threads)
        return name
