//! Why does this job wait? Of four things that could stop it, one does and three nearly do.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{PASSES, Puzzle, between, played};
use crate::explain::overview::symptom::Wait;
use crate::explain::overview::{Lack, PartitionBar, WaitCause};
use crate::explain::words::count;
use crate::model::ids::{JobId, JobLabel};
use crate::syntax::commands::workload::Random;
use crate::view::{Address, Subject};

const OTHERS: [&str; 4] = ["bob", "carol", "dave", "erin"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Hurdle {
    Cpus,
    Memory,
    Gpus,
    Licences,
    JobLimit,
    Dependency,
    JobAhead,
    Maintenance,
    MaxTime,
}

/// CPUs, gigabytes and GPUs.
type Amounts = [u32; 3];

struct Cluster {
    hurdles: [Hurdle; 4],
    node: Amounts,
    /// What the one job on each node holds, and its hours.
    running: Vec<(Amounts, u32)>,
    /// How many of those are Alice's.
    own: u32,
    /// What her new job can have.
    room: Amounts,
    /// Those that job 1 holds, and those that are free.
    licences: [u32; 2],
    /// The hour by which her job must be over.
    horizon: u32,
}

impl Cluster {
    fn draw(random: &mut Random) -> Self {
        use Hurdle as H;
        let mut hurdles = [
            H::Cpus,
            H::Memory,
            [H::Gpus, H::Licences, H::JobLimit, H::Dependency][random.below(4) as usize],
            [H::JobAhead, H::Maintenance, H::MaxTime][random.below(3) as usize],
        ];
        for place in 1..4 {
            hurdles.swap(place, random.below(place as u32 + 1) as usize);
        }
        let (nodes, cpus) = (between(random, 2, 4), 8 << random.below(2));
        let node = [cpus, 32 << random.below(2), 4];
        let job = |_| {
            let held = node.map(|all| between(random, all / 4, all - 1));
            (held, between(random, 2, 6))
        };
        let running = Vec::from_iter((0..nodes).map(job));
        let (held, _) = running[random.below(nodes) as usize];
        let last_end = running.iter().map(|(_, hours)| *hours).max().unwrap_or(0);
        Self {
            own: between(random, 1, nodes - 1),
            room: [0, 1, 2].map(|what| node[what] - held[what]),
            licences: [between(random, 2, 6), between(random, 1, 4)],
            horizon: last_end + between(random, 1, 4) * u32::from(!hurdles.contains(&H::JobAhead)),
            hurdles,
            node,
            running,
        }
    }

    fn has(&self, hurdle: Hurdle) -> bool {
        self.hurdles.contains(&hurdle)
    }

    /// Alice's new job comes last.
    fn job(&self) -> u32 {
        self.running.len() as u32 + 1 + u32::from(self.has(Hurdle::JobAhead))
    }

    /// The introduction, the scenario, and Alice's options, which fall at this hurdle alone.
    fn written(&self, too_high: Option<Hurdle>) -> [String; 3] {
        use Hurdle as H;
        let over = |hurdle| u32::from(too_high == Some(hurdle));
        let asked = |what: usize, hurdle| {
            let free = self
                .running
                .iter()
                .map(|(held, _)| self.node[what] - held[what]);
            free.max()
                .filter(|_| over(hurdle) > 0)
                .map_or(self.room[what], |most| most + 1)
        };
        let ([cpus, memory, gpus], nodes, horizon) = (self.node, self.running.len(), self.horizon);
        let mut words =
            format!("Each of {nodes} nodes has {cpus} CPUs and {memory} GB, and runs one job.");
        let (mut conf, mut node, mut partition, mut devices) = Default::default();
        let (mut before, mut after) = (String::new(), String::new());
        let mut options = format!("-c{} --mem={}G", asked(0, H::Cpus), asked(1, H::Memory));
        let mut extra = alloc::vec![String::new(); nodes];
        for hurdle in self.hurdles {
            match hurdle {
                H::Cpus | H::Memory => {}
                H::Gpus => {
                    (conf, node) = ("GresTypes=gpu\n".into(), format!(" Gres=gpu:{gpus}"));
                    devices = format!(
                        "-- gres.conf --\nName=gpu File=/dev/nvidia[0-{}]\n",
                        gpus - 1
                    );
                    for (extra, (held, _)) in extra.iter_mut().zip(&self.running) {
                        *extra = format!(" --gres=gpu:{}", held[2]);
                    }
                    words += &format!(" Each has {gpus} GPUs too.");
                    options += &format!(" --gres=gpu:{}", asked(2, hurdle));
                }
                H::Licences => {
                    let [held, free] = self.licences;
                    (conf, extra[0]) = (
                        format!("Licenses=solver:{}\n", held + free),
                        format!(" -L solver:{held}"),
                    );
                    words += &format!(
                        " There are {} licences for the solver, and job 1 has {held}.",
                        held + free
                    );
                    options += &format!(" -L solver:{}", free + over(hurdle));
                }
                H::JobLimit => {
                    let most = self.own + 1 - over(hurdle);
                    conf = "AccountingStorageEnforce=limits,qos\n".into();
                    before = format!(
                        "sacctmgr add account lab\nsacctmgr add user alice,{} Account=lab\n\
                         sacctmgr modify qos normal set MaxJobsPerUser={most}\n",
                        OTHERS.join(",")
                    );
                    words += &format!(" A user may run {} at a time.", count(most, "job"));
                }
                H::Dependency => {
                    options += [" -d after:1", " -d afterany:1"][over(hurdle) as usize]
                }
                H::JobAhead => {
                    after = format!("erin$ sbatch -N{nodes} --exclusive --mem=1G -t 2:00:00\n");
                    words += &format!(" Job {} waits for all of them.", nodes + 1);
                }
                H::Maintenance => {
                    after = format!(
                        "scontrol create reservation ReservationName=repair StartTime=now+{horizon}hours \
                         Duration=2:00:00 Users=root Nodes=ALL Flags=MAINT\n"
                    );
                    words += &format!(" Maintenance begins in {horizon} hours.");
                }
                H::MaxTime => {
                    partition = format!(" MaxTime={horizon}:00:00");
                    words += &format!(" The partition allows {horizon} hours.");
                }
            }
        }
        let is_long = over(H::JobAhead) + over(H::Maintenance) + over(H::MaxTime);
        options += &format!(" -t {}:30:00", horizon - 1 + is_long);
        for (([cpus, memory, _], hours), place) in self.running.iter().zip(0..) {
            let user = if place < self.own {
                "alice"
            } else {
                OTHERS[(place - self.own) as usize]
            };
            let (name, extra) = (place + 1, &extra[place as usize]);
            before += &format!(
                "{user}$ sbatch -w n{name} -c{cpus} --mem={memory}G{extra} -t {hours}:00:00\n"
            );
        }
        let [conf, node, partition, devices]: [String; 4] = [conf, node, partition, devices];
        let scenario = format!(
            "-- slurm.conf --\nSelectTypeParameters=CR_Core_Memory\n{conf}\
             NodeName=n[1-{nodes}] Sockets=1 CoresPerSocket={cpus} RealMemory={}{node}\n\
             PartitionName=main Nodes=ALL Default=YES{partition}\n{devices}\
             -- commands --\n{before}schedule\n{after}alice$ sbatch {options}\n{PASSES}",
            memory * 1024
        );
        [words, scenario, options]
    }

    /// What the engine finds, or `None` if the job starts.
    fn cause(&self, too_high: Option<Hurdle>) -> Option<WaitCause> {
        let history = &mut played(&self.written(too_high)[1]).stepper.history;
        let head = history.head().clone();
        Some(Wait::of(history, &head, JobLabel::Plain(JobId(self.job())))?.cause)
    }
}

/// Without figures, which would give the answer away.
fn in_words(cause: &WaitCause) -> Option<&'static str> {
    Some(match cause {
        WaitCause::Nodes(Lack::Cpus, _) => "No node has enough free CPUs.",
        WaitCause::Nodes(Lack::Memory, _) => "No node has enough free memory.",
        WaitCause::Nodes(Lack::Gres(_), _) => "No node has enough free GPUs.",
        WaitCause::Nodes(Lack::Unreserved(_), _) => "It could run into the maintenance.",
        WaitCause::Licence { .. } => "Too few licences are free.",
        WaitCause::Limit(_) => "Alice runs as many jobs as she may.",
        WaitCause::Dependency => "Its dependency isn't satisfied yet.",
        WaitCause::Behind(_) => "It could delay the job that is ahead of it.",
        WaitCause::Partition(PartitionBar::Time, _) => {
            "It asks for more time than the partition allows."
        }
        _ => return None,
    })
}

/// Each choice is what the engine finds once that hurdle is the one that is too high.
pub fn draw(random: &mut Random, answer: usize) -> Option<Puzzle> {
    let cluster = Cluster::draw(random);
    let mut choices: Vec<String> = Vec::new();
    for hurdle in cluster.hurdles {
        let choice = in_words(&cluster.cause(Some(hurdle))?)?;
        choices
            .iter()
            .all(|known| known != choice)
            .then(|| choices.push(choice.into()))?;
    }
    // So nothing else is in its way.
    cluster.cause(None).is_none().then_some(())?;
    let ([introduction, scenario, options], job) = (
        cluster.written(Some(cluster.hurdles[answer])),
        cluster.job(),
    );
    Some(Puzzle {
        question: format!(
            "Alice submits job {job} with `{options}`. The next passes leave it waiting. Why?"
        ),
        because: played(&scenario)
            .why(&Address::END, &Subject::Job(format!("{job}")))
            .ok()?
            .summary,
        proofs: [format!("{job} State=PENDING")].into(),
        introduction,
        scenario,
        choices,
        answer,
    })
}
