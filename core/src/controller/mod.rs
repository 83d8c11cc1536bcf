//! Submission, updates, the passes and the clock.
//!
//! [`Controller`] is the whole state of a cluster as one value: cloning it is cheap, and a clone
//! runs on by itself. [`Controller::apply`] carries out a command, [`Controller::advance_to`] lets
//! time pass, and [`passes`] start jobs. Whatever refuses something notes why on its `Trace`.

mod events;
pub mod passes;

use alloc::rc::Rc;
use alloc::vec::Vec;

pub use events::{Event, EventKind, EventLog};

use crate::model::allocation::Allocation;
use crate::model::command::Command;
use crate::model::config::{Config, PreemptAction};
use crate::model::ids::JobId;
use crate::model::job::JobTable;
use crate::model::node_state::NodeState;
use crate::model::reason::{Reason, Refusal};
use crate::model::scenario::{Scenario, User};
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::Trace;

#[derive(Clone, Debug)]
pub struct Controller {
    pub config: Rc<Config>,
    pub users: Rc<[User]>,
    pub now: Instant,
    pub jobs: JobTable,
    /// Indexed by `NodeId`.
    pub node_states: Rc<Vec<NodeState>>,
    /// The nodes that take jobs: not down, drained or future.
    pub available: NodeSet,
    /// The nodes that are neither down nor future, drained ones included.
    pub up: NodeSet,
    /// The nodes of the present pass's victims.
    pub completing: NodeSet,
    pub events: EventLog,
    /// A job ended or a command changed something, which makes Slurm run a short main pass.
    /// Whoever runs that pass clears it.
    pub pass_wanted: bool,
}

impl Controller {
    pub fn new(_scenario: &Scenario) -> Self {
        todo!()
    }

    /// Carries out a command, `advance` included. Passes, reports and `run` are the caller's.
    /// A submission gives the id of its job, or of its first part.
    pub fn apply(
        &mut self,
        _command: &Command,
        _trace: &mut Trace,
    ) -> Result<Option<JobId>, Refusal> {
        todo!()
    }

    /// Lets time pass with exits, periodic checks and priority rounds, but no pass.
    pub fn advance_to(&mut self, _time: Instant) {
        todo!()
    }

    /// The next instant at which time alone ends a job or may let one start.
    pub fn next_event(&self) -> Option<Instant> {
        todo!()
    }

    /// Gives tasks with an `aftercorr` dependency records of their own, before a queue is built.
    pub fn split_for_corresponding_dependencies(&mut self) {
        todo!()
    }

    /// Whether a pending job may enter a pass's queue: not completing or held, and past its
    /// dependencies, throttle, begin time and reservation's start. Sets its reason if not.
    pub fn is_eligible(&mut self, _job: JobId, _trace: &mut Trace) -> bool {
        todo!()
    }

    /// As `is_eligible`, but a priority of zero alone doesn't count.
    pub fn is_independent(&mut self, _job: JobId, _trace: &mut Trace) -> bool {
        todo!()
    }

    /// Whether the job's array is under its throttle. Sets its reason if not.
    pub fn array_may_start(&mut self, _job: JobId, _trace: &mut Trace) -> bool {
        todo!()
    }

    /// What keeps the job out of its present partition, if anything. Sets no reason, but adjusts
    /// its CPUs and memory to that partition's limits.
    pub fn partition_limits(
        &mut self,
        _job: JobId,
        _use_time_min: bool,
        _trace: &mut Trace,
    ) -> Option<Reason> {
        todo!()
    }

    /// Ends a pending job that can no longer finish by its deadline.
    pub fn meets_deadline(&mut self, _job: JobId, _trace: &mut Trace) -> bool {
        todo!()
    }

    /// Starts the job in its present partition, and gives the id of the record that runs. Where
    /// that is a new one, `job` is still the rest of its array.
    pub fn launch(&mut self, _job: JobId, _allocation: Allocation) -> JobId {
        todo!()
    }

    /// Changes a running job's limit, and with it its end and what it is charged.
    pub fn set_running_time_limit(&mut self, _job: JobId, _limit: TimeLimit) {
        todo!()
    }

    /// Ends or requeues a victim with all its parts, or starts its grace time.
    pub fn preempt(
        &mut self,
        _victim: JobId,
        _by: JobId,
        _action: PreemptAction,
        _grace: Duration,
    ) {
        todo!()
    }

    /// Takes back the start of one part of a heterogeneous job.
    pub fn abort_start(&mut self, _job: JobId) {
        todo!()
    }

    /// Lets the pass's victims finish completing.
    pub fn finish_pass(&mut self) {
        todo!()
    }
}
