//! Submission, updates, the passes and the clock.
//!
//! [`Controller`] is the whole state of a cluster as one value: cloning it is cheap, and a clone
//! runs on by itself. [`Controller::apply`] carries out a command, [`Controller::advance_to`] lets
//! time pass, and the passes of [`sched`] start jobs. Whatever refuses something notes why on its `Trace`.
//!
//! Ids count from `FirstJobId`.

mod arrays;
mod clock;
mod commands;
mod eligibility;
mod events;
mod gang;
#[cfg(test)]
mod invariants;
pub mod job_steps;
mod lifecycle;
mod memory_limit;
mod nodes;
mod parking;
mod partitions;
mod reserved;
pub mod sched;
pub mod site_script;
mod start;
mod submit;
mod suspension;
#[cfg(test)]
pub mod tests;
mod timers;
mod vetting;

use alloc::rc::Rc;
use alloc::vec::Vec;

pub use self::partitions::starts_jobs;
pub use events::{Event, EventKind, EventLog};

use crate::model::config::Config;
use crate::model::diagnostic::Diagnostic;
use crate::model::ids::JobId;
use crate::model::job::{JobTable, Purge};
use crate::model::node_state::{NodeState, PowerSets};
use crate::model::scenario::{Scenario, User};
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::policy::accounts::Accounting;
use crate::policy::limits::Limits;
use crate::policy::reservations::{Reservations, Site};
use crate::select::Occupancy;

/// The default `MaxJobId`, after which ids begin again.
const LAST_ID: u32 = 0x03ff_0000;

/// Borrows field by field, which leaves the reservations free to be changed.
macro_rules! site {
    ($controller:ident) => {
        Site {
            config: &$controller.config,
            accounting: &$controller.accounting,
            jobs: &$controller.jobs,
            occupancy: &$controller.occupancy,
            available: &$controller.available,
            up: &$controller.up,
            completing: &$controller.completing,
            now: $controller.now,
        }
    };
}

#[derive(Clone, Debug)]
pub struct Controller {
    pub config: Rc<Config>,
    pub users: Rc<[User]>,
    pub now: Instant,
    pub jobs: JobTable,
    /// Indexed by `NodeId`.
    pub node_states: Rc<Vec<NodeState>>,
    /// The nodes that take jobs. Those that are powered down do.
    pub available: NodeSet,
    /// The nodes that count as neither down nor future, drained ones included.
    pub up: NodeSet,
    /// The nodes that a job is still leaving.
    pub completing: NodeSet,
    pub power: PowerSets,
    pub occupancy: Occupancy,
    pub accounting: Accounting,
    pub reservations: Reservations,
    pub passes: sched::PassMemory,
    pub events: EventLog,
    /// Something changed that makes Slurm run a short main pass, within `batch_sched_delay`.
    /// Whoever runs that pass clears it.
    pub pass_wanted: bool,
    /// A killed job or an epilog has let go of its nodes. Without `defer`, that pass then comes at once.
    pub nodes_freed: bool,
    /// What the scenario's starting state has and the controller could not take in.
    pub losses: Rc<Vec<Diagnostic>>,
    pub site_script: site_script::ScriptState,
    partition_sizes: Rc<[partitions::PartitionSize]>,
    clock: clock::Clock,
    gang: gang::Gang,
    node_clock: nodes::NodeClock,
    /// The completing jobs that may have nothing more to wait for.
    completing_jobs: Vec<JobId>,
    next_id: JobId,
}

impl Controller {
    pub fn new(scenario: &Scenario) -> Self {
        let (config, start) = (&scenario.config, &scenario.start);
        let mut controller = Self {
            config: config.clone(),
            users: scenario.users.clone(),
            now: start.now,
            jobs: JobTable::default(),
            node_states: Rc::new(alloc::vec![NodeState::default(); config.nodes.len()]),
            available: config.all_nodes(),
            up: config.all_nodes(),
            completing: NodeSet::default(),
            occupancy: Occupancy::new(config),
            accounting: Accounting::new(config, scenario.users.clone()),
            reservations: Reservations::default(),
            passes: sched::PassMemory::default(),
            events: EventLog::default(),
            pass_wanted: false,
            nodes_freed: false,
            losses: Rc::default(),
            site_script: site_script::ScriptState::default(),
            partition_sizes: partitions::measure_partitions(config),
            clock: clock::Clock::at(scenario.start.now),
            gang: gang::Gang::default(),
            node_clock: nodes::NodeClock::new(config, start.now),
            power: PowerSets::default(),
            completing_jobs: Vec::new(),
            next_id: start
                .next_job_id
                .unwrap_or(JobId(config.jobs.first_id.max(1))),
        };
        controller.jobs.purge = Purge {
            min_age: config.jobs.min_age,
            since: start.now,
        };
        controller.load(start);
        controller.load_site_script();
        controller
    }

    pub fn limits(&self) -> Limits<'_> {
        Limits {
            config: &self.config,
            accounting: &self.accounting,
            jobs: &self.jobs,
        }
    }

    pub fn site(&self) -> Site<'_> {
        site!(self)
    }

    pub fn reservations_mut(&mut self) -> (&mut Reservations, Site<'_>) {
        (&mut self.reservations, site!(self))
    }

    /// The parts of a heterogeneous job have consecutive ids.
    fn skip_to_free_ids(&mut self, count: u32) {
        loop {
            let first = Some(self.next_id.0).filter(|id| id.saturating_add(count - 1) <= LAST_ID);
            let first = first.unwrap_or(1);
            let taken = (first..first + count).rfind(|id| self.jobs.get(JobId(*id)).is_some());
            self.next_id = JobId(taken.map_or(first, |id| id + 1));
            if taken.is_none() {
                return;
            }
        }
    }

    fn take_id(&mut self) -> JobId {
        loop {
            let id = self.next_id;
            self.next_id = JobId(if id.0 < LAST_ID { id.0 + 1 } else { 1 });
            if self.jobs.get(id).is_none() {
                return id;
            }
        }
    }

    fn log(&mut self, job: JobId, kind: EventKind) {
        self.log_at(self.now, job, kind);
    }

    fn log_at(&mut self, time: Instant, job: JobId, kind: EventKind) {
        self.events.push(Event { time, job, kind });
    }
}
