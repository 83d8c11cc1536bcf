//! The word that Slurm gives for a wait, and the error that it gives for a refusal.

use alloc::rc::Rc;
use alloc::string::{String, ToString};
use core::fmt;

/// Each is named as Slurm prints it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Reason {
    #[default]
    None,
    Priority,
    Resources,
    Licenses,
    Reservation,
    ReqNodeNotAvail,
    Dependency,
    DependencyNeverSatisfied,
    BeginTime,
    JobArrayTaskLimit,
    JobHeldAdmin,
    JobHeldUser,
    ReservationDeleted,
    ReservationInvalid,
    BadConstraints,
    PartitionConfig,
    PartitionDown,
    PartitionInactive,
    PartitionNodeLimit,
    PartitionTimeLimit,
    MaxMemPerLimit,
    MaxPoweredUpNodes,
    AccountNotAllowed,
    QOSNotAllowed,
    QOSUsageThreshold,
    InvalidAccount,
    InvalidQOS,
    /// The name of an accounting limit, such as `AssocGrpCpuLimit`.
    Limit(String),
    TimeLimit,
    DeadLine,
    NodeDown,
    NonZeroExitCode,
}

impl Reason {
    /// From what Slurm printed, with the text itself where that says more than the name does.
    pub fn read(text: &str) -> (Self, Option<Rc<str>>) {
        let named = [
            Self::Priority,
            Self::Resources,
            Self::Licenses,
            Self::Reservation,
            Self::ReqNodeNotAvail,
            Self::Dependency,
            Self::DependencyNeverSatisfied,
            Self::BeginTime,
            Self::JobArrayTaskLimit,
            Self::JobHeldAdmin,
            Self::JobHeldUser,
            Self::ReservationDeleted,
            Self::ReservationInvalid,
            Self::BadConstraints,
            Self::PartitionConfig,
            Self::PartitionDown,
            Self::PartitionInactive,
            Self::PartitionNodeLimit,
            Self::PartitionTimeLimit,
            Self::MaxMemPerLimit,
            Self::MaxPoweredUpNodes,
            Self::AccountNotAllowed,
            Self::QOSNotAllowed,
            Self::QOSUsageThreshold,
            Self::InvalidAccount,
            Self::InvalidQOS,
            Self::TimeLimit,
            Self::DeadLine,
            Self::NodeDown,
            Self::NonZeroExitCode,
        ];
        if let Some(reason) = named.into_iter().find(|reason| reason.to_string() == text) {
            return (reason, None);
        }
        let sentence = text.replace('_', " ");
        let reason = match sentence.as_str() {
            limit
                if ["Assoc", "QOS", "Max"]
                    .iter()
                    .any(|start| limit.starts_with(start)) =>
            {
                return (Self::Limit(text.into()), None);
            }
            other if other.starts_with("ReqNodeNotAvail") => Self::ReqNodeNotAvail,
            other if other.starts_with("Nodes required") => Self::Resources,
            other if other.contains("requeued") && other.contains("held") => Self::JobHeldUser,
            _ => return (Self::None, None),
        };
        (reason, Some(sentence.into()))
    }

    /// It may stand for a priority of zero.
    pub fn explains_hold(&self) -> bool {
        matches!(
            self,
            Self::BadConstraints
                | Self::JobHeldAdmin
                | Self::JobHeldUser
                | Self::ReservationDeleted
                | Self::ReservationInvalid
        )
    }

    /// It stands until someone changes the job or releases it.
    pub fn needs_intervention(&self) -> bool {
        matches!(
            self,
            Self::InvalidAccount
                | Self::InvalidQOS
                | Self::JobHeldAdmin
                | Self::JobHeldUser
                | Self::ReservationDeleted
                | Self::ReservationInvalid
                | Self::DependencyNeverSatisfied
        )
    }

    /// It is cleared as soon as the job passes its partition's limits.
    pub fn is_of_partition(&self) -> bool {
        matches!(
            self,
            Self::PartitionDown
                | Self::PartitionInactive
                | Self::PartitionNodeLimit
                | Self::PartitionTimeLimit
                | Self::QOSUsageThreshold
        )
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit(name) => f.write_str(name),
            plain => write!(f, "{plain:?}"),
        }
    }
}

/// The controller's answers to a request that it does not carry out, in Slurm's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SlurmError {
    #[error("Requested nodes are busy")]
    NodesBusy,
    #[error("Required node not available (down, drained or reserved)")]
    NodeNotAvailable,
    #[error("Requested node configuration is not available")]
    NodeConfiguration,
    #[error("Requested partition configuration not available now")]
    PartitionConfiguration,
    #[error("Requested topology configuration is not available")]
    TopologyConfiguration,
    /// The topology has no room at present; the text says how.
    #[error("{0}")]
    TopologyBusy(&'static str),
    #[error("Licenses currently unavailable")]
    LicencesBusy,
    #[error("Requested reservation is in use")]
    ReservationBusy,
    #[error("Requested reservation not usable now")]
    ReservationNotUsable,
    #[error("Access denied to requested reservation")]
    ReservationAccess,
    #[error("Requested reservation is invalid")]
    InvalidReservation,
    #[error(
        "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
    )]
    AccountingPolicy,
    #[error("Requested account has breached requested QOS usage threshold")]
    UsageThreshold,
    #[error("Job is in held state, pending scheduler release")]
    JobHeld,
    #[error("Max powered up nodes reached")]
    MaxPoweredNodes,
    #[error("Partition in DOWN state")]
    PartitionDown,
    #[error("Required partition not available (inactive or drain)")]
    PartitionClosed,
    #[error("Partition is in use")]
    PartitionInUse,
    #[error("Invalid partition name specified")]
    InvalidPartition,
    #[error("No partition specified or system default partition")]
    NoDefaultPartition,
    #[error(
        "Multiple partition job request not supported when a partition is set in the association"
    )]
    PartitionAssociation,
    #[error("Access/permission denied")]
    AccessDenied,
    #[error("Invalid user id")]
    InvalidUser,
    #[error("User's group not permitted to use this partition")]
    GroupNotPermitted,
    #[error("Invalid account or account/partition combination specified")]
    InvalidAccount,
    #[error("Invalid qos specification")]
    InvalidQos,
    #[error("Requested nodes not in this partition")]
    NodesOutsidePartition,
    #[error("More processors requested than permitted")]
    TooManyCpus,
    #[error("CPU count specification invalid")]
    InvalidCpuCount,
    #[error("Node count specification invalid")]
    InvalidNodeCount,
    #[error("Task count specification invalid")]
    InvalidTaskCount,
    #[error("Invalid node name specified")]
    InvalidNodeName,
    #[error("Invalid node state transition")]
    InvalidNodeTransition,
    #[error("Memory required by task is not available")]
    InvalidMemory,
    #[error("Requested time limit is invalid (missing or exceeds some limit)")]
    InvalidTimeLimit,
    #[error("Invalid time-min specification (exceeds job's time or other limits)")]
    InvalidTimeMin,
    #[error("Invalid time specified")]
    InvalidTime,
    #[error("Invalid feature specification")]
    InvalidFeature,
    #[error("Invalid preferred feature specification")]
    InvalidPreference,
    #[error("Invalid license specification")]
    InvalidLicences,
    #[error("Invalid job array specification")]
    InvalidArray,
    #[error("Invalid --nice value")]
    InvalidNice,
    #[error("Job dependency problem")]
    InvalidDependency,
    #[error("Circular job dependency")]
    CircularDependency,
    #[error("MaxJobCount limit reached")]
    TooManyJobs,
    #[error("Invalid job id specified")]
    InvalidJobId,
    #[error("Job is pending execution")]
    JobPending,
    #[error("Job is no longer pending execution")]
    JobNotPending,
    #[error("Job is not running")]
    JobNotRunning,
    #[error("Job is not pending nor running")]
    JobNotPendingNorRunning,
    #[error("Job is not suspended")]
    JobNotSuspended,
    #[error("Job has already finished")]
    JobFinished,
    #[error("Job/step already completing or completed")]
    AlreadyDone,
    #[error("Changes to job priority are not persistent, change nice instead")]
    PriorityNotKept,
    #[error("Job not heterogeneous job leader")]
    NotHetLeader,
    #[error("Operation not permitted on individual component of heterogeneous job")]
    NotWholeHetJob,
    #[error("Requested operation is presently disabled")]
    Disabled,
    #[error("Requested operation not supported on this system")]
    NotSupported,
    /// A number from a site's script, for which Slurm has no words.
    #[error("Unknown error {0}")]
    Unknown(i32),
    /// An error that no caller tells apart from others.
    #[error("{0}")]
    Other(&'static str),
}

/// A command that failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// All that the program printed, without the last newline.
    pub message: String,
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self { message }
    }
}
