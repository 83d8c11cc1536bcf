//! A scenario as read from its text.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::assumption::{Assumption, Fact};
use super::command::{AccountCommand, Action, Command, JobBody, JobOptions, JobStep};
use super::config::{Access, Config, Megabytes, Partition};
use super::diagnostic::Diagnostic;
use super::expectation::Expectation;
use super::ids::{JobId, JobLabel, NodeId, UserId};
use super::job::Job;
use super::node_state::NodeState;
use super::sets::{CoreSet, NodeSet};
use super::span::Span;
use super::time::{Duration, Instant};

#[derive(Clone, Debug, Default)]
pub struct Scenario {
    /// The free text before the first section: a title, then a description.
    pub preamble: String,
    pub config: Rc<Config>,
    /// Indexed by `UserId`. The first is root.
    pub users: Rc<[User]>,
    pub start: StartState,
    pub commands: Vec<Command>,
    pub expectations: Vec<Expectation>,
    pub diagnostics: Vec<Diagnostic>,
    /// The text went past a limit, so the scenario is empty but for the diagnostic that names it.
    pub past_limit: bool,
    /// Each setting and option, in the order of the text.
    pub settings: Vec<Setting>,
    /// What had to be made up. Each is among the diagnostics too.
    pub assumptions: Vec<Assumption>,
    /// The commands that each `workload` stands for, by its line.
    pub workloads: Rc<BTreeMap<u32, Vec<String>>>,
}

impl Scenario {
    /// Those that set up the starting state, then those that are played.
    pub fn all_commands(&self) -> impl Iterator<Item = &Command> {
        self.start.setup.iter().chain(&self.commands)
    }

    pub fn account_commands(&self) -> impl Iterator<Item = &AccountCommand> {
        self.all_commands()
            .filter_map(|command| match &command.action {
                Action::Accounts(command) => Some(&**command),
                _ => None,
            })
    }

    /// The owner and options of every job, whether it is there at the start or submitted later.
    pub fn jobs(&self) -> impl Iterator<Item = (UserId, &JobOptions)> {
        let submitted = self.commands.iter().flat_map(|command| {
            let parts = match &command.action {
                Action::Submit(submission) => submission.parts.as_slice(),
                _ => &[],
            };
            parts.iter().map(|options| (command.user, &**options))
        });
        let present = self.start.jobs.iter().map(|job| (job.user, &*job.options));
        present.chain(submitted)
    }

    /// The `srun` lines of the script that the job was submitted with.
    pub fn steps_of(&self, job: &Job) -> &[JobStep] {
        let command = self
            .commands
            .iter()
            .find(|command| command.span == job.spec.span);
        match command.map(|command| &command.action) {
            Some(Action::Submit(submission)) => submission.steps.as_deref().unwrap_or_default(),
            _ => &[],
        }
    }

    /// Of the cluster, or of any one job, node or partition.
    pub fn assumes(&self, fact: Fact) -> bool {
        self.assumptions.iter().any(|one| one.leaves_open(fact))
    }

    /// Of the node or partition with this name.
    pub fn assumes_of(&self, fact: Fact, name: &str) -> bool {
        let mut all = self.assumptions.iter();
        all.any(|one| one.leaves_open(fact) && one.extent.covers(name))
    }

    /// Nothing is assumed of a job that a command submits.
    pub fn assumes_of_job(&self, fact: Fact, job: &Job) -> bool {
        self.start_job(job).is_some_and(|start| {
            let is_size = matches!(fact, Fact::JobSize | Fact::JobOptions);
            (is_size && start.is_guessed) || self.assumes_of(fact, &start.id.to_string())
        })
    }

    /// The job's entry in the `state` section, or that of the array which it was split from.
    pub fn start_job(&self, job: &Job) -> Option<&StartJob> {
        let jobs = &self.start.jobs;
        let ids = [Some(job.id), job.array.as_ref().map(|array| array.id)];
        let mut found = (ids.into_iter().flatten())
            .filter_map(|id| jobs.binary_search_by_key(&id, |start| start.id).ok());
        found.find_map(|index| Some(&jobs[index]).filter(|start| start.span == job.spec.span))
    }

    /// Whether what was shown settles if the job's owner may use the partition, so that a replay
    /// of a submission there can be believed.
    pub fn shows_access(&self, job: &Job, partition: &Partition) -> bool {
        let name = &partition.name;
        let is_used = self.start.jobs.iter().any(|other| {
            other.user == job.user
                && other.options.account == job.spec.options.account
                && other.options.partitions == core::slice::from_ref(name)
        });
        let is_open = partition.accounts == Access::All && partition.qos_access == Access::All;
        let knows_owner =
            !self.assumes(Fact::Associations) && !self.assumes_of_job(Fact::JobOptions, job);
        is_used
            || (!self.assumes_of(Fact::PartitionLimits, name)
                && !self.assumes_of(Fact::Groups, name)
                && (is_open || knows_owner))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct User {
    pub name: String,
    pub uid: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting {
    pub name: &'static str,
    pub span: Span,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Used,
    /// Modelled, but never checked against real Slurm.
    Unverified,
    Irrelevant,
    NotModelled,
}

/// Where the scenario begins. The default is an empty cluster at the clock's start.
#[derive(Clone, Debug, Default)]
pub struct StartState {
    /// May lie before the clock's start, as a paste keeps its own dates.
    pub now: Instant,
    /// Above every id in `jobs`; `None` leaves it to `FirstJobId`.
    pub next_job_id: Option<JobId>,
    /// Accounts, QOS and reservations, to be applied in this order before the jobs are loaded. A
    /// reservation here exists already, whatever runs on its nodes.
    pub setup: Vec<Command>,
    pub nodes: Vec<(NodeId, NodeState)>,
    /// Where not all of the available ones are.
    pub active_features: Vec<(NodeSet, Vec<String>)>,
    pub usage: Vec<PastUsage>,
    /// By index into the configured licences: how many something other than these jobs holds.
    pub licences_elsewhere: Vec<(usize, u32)>,
    /// By rising id. They were accepted once, so nothing refuses them now.
    pub jobs: Vec<StartJob>,
}

/// What had been charged to an association or a QOS. An account's figures include those below it.
#[derive(Clone, Debug)]
pub struct PastUsage {
    pub span: Span,
    pub owner: Charged,
    /// In billed seconds.
    pub billed: Option<f64>,
    pub wall_minutes: Option<f64>,
    /// By lower-case resource name.
    pub resource_minutes: Vec<(String, f64)>,
}

#[derive(Clone, Debug)]
pub enum Charged {
    Qos(String),
    Association {
        account: String,
        user: Option<String>,
        partition: Option<String>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct StartJob {
    pub id: JobId,
    /// For an array task that has its own record, or a part of a heterogeneous job. The waiting
    /// tasks of an array share one record, which has `--array` in its options instead.
    pub label: Option<JobLabel>,
    pub user: UserId,
    pub span: Span,
    pub options: Rc<JobOptions>,
    pub body: JobBody,
    /// As Slurm prints it, in capitals.
    pub state: String,
    /// What Slurm gave as its reason.
    pub reason: Option<String>,
    /// `None` has it worked out as at a submission. Zero holds the job.
    pub priority: Option<u32>,
    /// An administrator set it.
    pub priority_fixed: bool,
    /// What Slurm showed of its dependency, which may name jobs that the state lacks.
    pub dependency: Option<String>,
    pub submitted: Instant,
    pub eligible: Option<Instant>,
    pub accruing_since: Option<Instant>,
    /// Set for every job that runs; for one that waits, when it is expected to start.
    pub start: Option<Instant>,
    /// Set for every job that has ended; for one that runs, if it isn't its start plus its limit.
    pub end: Option<Instant>,
    /// Time since its start that it has spent suspended.
    pub suspended_for: Duration,
    pub restarts: u32,
    /// What it asks for was not shown in full.
    pub is_guessed: bool,
    /// It stands for jobs that were not shown.
    pub stand_in: bool,
    pub planned_nodes: Option<NodeSet>,
    /// What it holds, in node order. A completing job has only the nodes that it is leaving.
    pub holdings: Vec<Holding>,
}

#[derive(Clone, Debug, Default)]
pub struct Holding {
    pub node: NodeId,
    pub cores: CoreSet,
    pub cpus: u32,
    pub memory: Megabytes,
    pub gres: Vec<HeldGres>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HeldGres {
    pub name: String,
    pub model: Option<String>,
    pub count: u64,
    /// Device indexes, each with how much of it is held. Empty if not known, or only counted.
    pub devices: Vec<(u32, u64)>,
}
