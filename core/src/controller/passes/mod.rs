//! The main pass and backfill.

use super::Controller;
use crate::model::ids::{JobId, JobLabel, PartitionId, QosId, ReservationId};
use crate::model::obstacle::pass::PassObstacle;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::model::trace::Trace;

pub mod attempt {
    use super::*;
    use crate::model::ids::UserId;
    use crate::model::reason::SlurmError;

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Failure {
        pub error: SlurmError,
        /// The line that `sbatch` prints before the error.
        pub message: Option<&'static str>,
        pub blocking_qos: Option<QosId>,
    }

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Features { Required, Preferred, Ignored }

    pub fn test(_: &mut Controller, _: JobId, _: Features, _: &mut Trace) -> Result<(), Failure> { todo!() }
    pub fn group_admits(_: &Controller, _: PartitionId, _: UserId) -> Result<(), PassObstacle> { todo!() }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassKind { Main, Backfill }
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth { Whole, Triggered }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry { pub job: JobId, pub partition: PartitionId, pub qos: Option<QosId>, pub reservation: Option<ReservationId>, pub priority: u32, pub preferred: bool }

#[derive(Clone, Debug)]
pub struct Turn { pub job: JobId, pub label: JobLabel, pub partition: PartitionId, pub outcome: Outcome }

#[derive(Clone, Debug)]
pub enum Outcome {
    Started(JobId),
    Planned { start: Instant },
    Expected { start: Instant },
    Failed(attempt::Failure),
    Ineligible,
    Waits(PassObstacle),
    NotReached(PassObstacle),
}

#[derive(Clone, Debug)]
pub struct Plan { pub job: JobId, pub label: JobLabel, pub partition: PartitionId, pub start: Instant, pub end: Instant, pub nodes: NodeSet }

#[derive(Clone, Debug, Default)]
pub struct PassMemory {}

impl PassMemory {
    pub fn turns(&self, _: PassKind) -> &[Turn] { todo!() }
    pub fn plans(&self) -> &[Plan] { todo!() }
    pub fn planned_nodes(&self) -> &NodeSet { todo!() }
}

#[derive(Clone, Debug)]
pub struct Pass {}

impl Pass {
    pub fn main(_: &mut Controller, _: Depth) -> Self { todo!() }
    pub fn backfill(_: &mut Controller) -> Self { todo!() }
    pub fn probe(_: &mut Controller, _: PassKind, _: JobId, _: &mut Trace) -> Self { todo!() }
    pub fn queue(&self) -> &[Entry] { todo!() }
    pub fn turns(&self) -> &[Turn] { todo!() }
    pub fn step(&mut self, _: &mut Controller, _: &mut Trace) -> Option<Turn> { todo!() }
    pub fn finish(&mut self, _: &mut Controller) { todo!() }
}
