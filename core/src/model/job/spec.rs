//! What a job was submitted with, as the controller understood it and as updated since.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::dependency::Dependencies;
use crate::model::command::{JobBody, JobOptions};
use crate::model::ids::{AssociationId, PartitionId, QosId, ReservationId};
use crate::model::request::StatedSize;
use crate::model::site_script::ScriptRun;
use crate::model::span::Span;
use crate::model::time::{Duration, Instant, TimeLimit};

#[derive(Clone, Debug, Default)]
pub struct JobSpec {
    pub name: Rc<str>,
    /// Its `sbatch` line.
    pub span: Span,
    /// As typed and as updated since, with the place of each option.
    pub options: Rc<JobOptions>,
    /// The calls of the site's script that have left a mark on it.
    pub script_runs: Vec<Rc<ScriptRun>>,
    pub stated: StatedSize,
    pub body: JobBody,
    pub dependencies: Dependencies,
    /// Those it may run in, highest tier first.
    pub partitions: Vec<PartitionId>,
    pub account: Option<Rc<str>>,
    pub association: Option<AssociationId>,
    /// Empty unless it named several.
    pub qos_choices: Vec<QosId>,
    /// Empty unless it named several.
    pub reservation_choices: Vec<ReservationId>,
    /// What it asks of each resource that accounting tracks.
    pub requested_tres: Rc<[u64]>,
    /// `None` until a partition or a limit supplies it.
    pub time_limit: Option<TimeLimit>,
    pub time_limit_set_by: SetBy,
    pub time_min: Option<Duration>,
    pub deadline: Option<Instant>,
    pub waived: Waivers,
    pub may_requeue: bool,
}

#[derive(Clone, Debug, Default)]
pub struct JobLicences {
    /// Indexes into the configured licences, with counts.
    pub asked: Vec<(usize, u32)>,
    /// One of them is enough.
    pub any: bool,
    /// Which one it got when it last started, if one was enough.
    pub chosen: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SetBy {
    #[default]
    User,
    /// A partition or an accounting limit filled it in, and will again after a requeue.
    Policy,
    Admin,
}

/// What an administrator set, and accounting limits therefore no longer check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Waivers {
    pub cpus: bool,
    pub nodes: bool,
    pub memory: bool,
    pub qos: bool,
}
