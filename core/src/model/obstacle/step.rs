//! What keeps a step from starting within its job.

use alloc::vec::Vec;

use crate::model::config::Megabytes;
use crate::model::gres::GresKind;
use crate::model::reason::SlurmError;

#[derive(Clone, Debug, PartialEq)]
pub enum StepObstacle {
    Nodes {
        asked: u32,
        total: u32,
    },
    /// More on a node than the job asked for.
    Memory {
        asked: Megabytes,
        total: Megabytes,
    },
    Gres {
        kind: GresKind,
        asked: u64,
        total: u64,
    },
    /// `total` is the most that the job has on so many nodes.
    Cpus {
        tasks: u32,
        cpus_per_task: u32,
        nodes: u32,
        total: u32,
    },
    /// Slurm takes this shortage for a passing one, so the step waits until the job ends.
    MemoryNeverFree {
        asked: Megabytes,
        total: Megabytes,
    },
    /// `holders` are indexes into the job's steps.
    Busy {
        resource: StepResource,
        holders: Vec<usize>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepResource {
    /// The step takes all of the job's CPUs on its nodes, so any other is in its way.
    WholeNodes,
    Cpus,
    Memory,
    Gres,
}

impl StepObstacle {
    pub fn waits(&self) -> bool {
        matches!(self, Self::Busy { .. } | Self::MemoryNeverFree { .. })
    }

    /// What `srun` prints for the job with this id.
    pub fn message(&self, job: u32) -> alloc::string::String {
        use alloc::format;
        let error = match self {
            Self::Nodes { asked, total } => {
                return format!("srun: error: Only allocated {total} nodes asked for {asked}");
            }
            Self::Busy { .. } | Self::MemoryNeverFree { .. } => {
                let busy = SlurmError::NodesBusy;
                return format!(
                    "srun: Job {job} step creation temporarily disabled, retrying ({busy})"
                );
            }
            Self::Memory { .. } => SlurmError::InvalidMemory,
            Self::Gres { .. } => SlurmError::Other("Invalid generic resource (gres) specification"),
            Self::Cpus { .. } => SlurmError::TooManyCpus,
        };
        format!("srun: error: Unable to create step for job {job}: {error}")
    }
}
