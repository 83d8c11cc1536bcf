//! How a test of a job on its candidates is asked for, and how it comes out.

use alloc::vec::Vec;

use super::topology::ChoiceError;
use crate::model::allocation::Allocation;
use crate::model::ids::JobId;
use crate::model::sets::NodeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Now,
    /// The test at submission. It can still fail as busy, and its allocation has only nodes.
    Ever,
}

#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub allocation: Allocation,
    /// While any of these has yet to be cancelled or requeued, the allocation is only a forecast.
    pub victims: Vec<JobId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlacementFailure {
    pub cause: Shortfall,
    /// The nodes that the job would get if nothing ran.
    pub possible: Option<NodeSet>,
    /// The CPUs of the latest test that counted them, if any did.
    pub counted_cpus: Option<u32>,
    /// Its cores could not be picked, and Slurm holds it.
    pub holds_job: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// With the topology's own complaint, where Slurm passes that on.
    Busy(Option<ChoiceError>),
    /// It needs nodes that are not up.
    Unavailable,
    /// It would not fit if nothing ran; with the last complaint of the choice of nodes.
    Never(Option<ChoiceError>),
    /// Its request contradicts itself or the hardware, whatever is reserved.
    Impossible,
    Licences,
}
