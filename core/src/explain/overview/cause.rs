//! What jobs must have in common to be told of together: an obstacle without its figures.

use alloc::string::{String, ToString};

use crate::explain::sentences::{Scene, limit};
use crate::model::command::Limit;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::choice::{ChoiceObstacle, Lack as Total, Scope};
use crate::model::obstacle::gres::GresObstacle;
use crate::model::obstacle::life::{LifeObstacle, PartitionFault};
use crate::model::obstacle::limit::{Holder, LimitObstacle, LimitUsage, ReservationBar};
use crate::model::obstacle::pass::PassObstacle;
use crate::model::obstacle::placement::{Hardware, PlacementObstacle};
use crate::model::reason::Reason;
use crate::view::CauseKind;

/// Where a variant has a bare `String`, that names a partition, or several with commas.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WaitCause {
    NextPass,
    Nodes(Lack, String),
    /// They fit, but for the jobs ahead.
    Behind(String),
    Depth {
        setting: &'static str,
    },
    Preempting,
    Limit(LimitName),
    UsageThreshold {
        qos: String,
    },
    Licence {
        name: String,
    },
    OwnReservation {
        name: String,
    },
    Dependency,
    DependencyFailed,
    /// On a job that cannot start.
    DeadEnd,
    ArrayThrottle,
    BeginTime,
    Requeued,
    Deadline,
    Held {
        by_owner: bool,
    },
    Partition(PartitionBar, String),
    Access,
    /// Slurm's word, and no more.
    Reported {
        reason: String,
        partitions: String,
    },
    /// Several causes that are too small to list.
    Various(CauseKind),
}

/// What a node lacks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    Memory,
    Cpus,
    /// By its name without a type.
    Gres(String),
    WholeNodes,
    /// Features, a place in `--nodelist` and the like.
    Suitability,
    Service,
    /// By the reservation's name.
    Unreserved(String),
    /// Neighbours, or nodes under one switch.
    Nearness,
    /// Nothing but more nodes like it.
    Number,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PartitionBar {
    State,
    Time,
    Size,
    Memory,
    Access,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LimitName {
    pub limit: Limit,
    /// Such as "GrpTRES of account physics".
    pub title: String,
    /// What it counts, in the singular.
    pub unit: String,
    /// Whose share, where each user or account has one of a QOS.
    pub sharer: Option<String>,
}

impl WaitCause {
    /// For what stops a job as a whole.
    pub fn of(obstacle: &Obstacle, scene: &Scene) -> Self {
        match obstacle {
            Obstacle::Life(obstacle) => Self::of_life(obstacle, scene),
            Obstacle::Limit(obstacle) => Self::of_limit(obstacle, scene),
            Obstacle::Pass(PassObstacle::Licences { licence, .. }) => Self::Licence {
                name: scene.config.licences[*licence].0.clone(),
            },
            Obstacle::Pass(PassObstacle::GroupBarred { .. }) => barred(PartitionBar::Access, scene),
            Obstacle::Pass(PassObstacle::NoNodeCount { .. }) => barred(PartitionBar::Size, scene),
            other => Self::Nodes(Lack::of(other), place(scene)),
        }
    }

    fn of_life(obstacle: &LifeObstacle, scene: &Scene) -> Self {
        use {LifeObstacle as O, PartitionFault as F};
        match obstacle {
            O::Partition(_, fault) => barred(
                match fault {
                    F::TakesNoJobs | F::StartsNoJobs => PartitionBar::State,
                    F::MaxTime { .. } | F::TimeRequired => PartitionBar::Time,
                    F::MaxMemory { .. } => PartitionBar::Memory,
                    F::Cpus { .. }
                    | F::CappedCpus { .. }
                    | F::Nodes { .. }
                    | F::NodesOutside(_)
                    | F::MinNodes { .. }
                    | F::MaxNodes { .. } => PartitionBar::Size,
                    _ => PartitionBar::Access,
                },
                scene,
            ),
            O::Held(reason) => Self::reported(&reason.to_string(), place(scene)),
            O::Completing | O::RequeueDelay(_) => Self::Requeued,
            O::Dependency { .. } => Self::Dependency,
            O::DependencyFailed(_) => Self::DependencyFailed,
            O::ArrayThrottle { .. } => Self::ArrayThrottle,
            O::BeginTime(_) => Self::BeginTime,
            O::Deadline { .. } => Self::Deadline,
            _ => Self::Various(CauseKind::Other),
        }
    }

    fn of_limit(obstacle: &LimitObstacle, scene: &Scene) -> Self {
        use LimitObstacle as O;
        match obstacle {
            O::Exceeded(usage) => Self::Limit(LimitName::of(usage, scene)),
            O::UsageThreshold { qos, .. } => Self::UsageThreshold { qos: qos.clone() },
            O::Reservation(_, ReservationBar::Holds { .. }) => {
                Self::Nodes(Lack::of(&obstacle.clone().into()), place(scene))
            }
            O::Reservation(window, _) => Self::OwnReservation {
                name: window.name.clone(),
            },
            O::UnknownReservation { name } => Self::OwnReservation { name: name.clone() },
            O::PartitionBarsAccount { .. } | O::PartitionBarsQos { .. } => {
                barred(PartitionBar::Access, scene)
            }
            _ => Self::Access,
        }
    }

    /// From a reason as Slurm prints it.
    pub fn reported(text: &str, partitions: String) -> Self {
        let reason = match Reason::read(text).0 {
            Reason::Dependency => return Self::Dependency,
            Reason::DependencyNeverSatisfied => return Self::DependencyFailed,
            Reason::JobArrayTaskLimit => return Self::ArrayThrottle,
            Reason::BeginTime => return Self::BeginTime,
            Reason::JobHeldUser => return Self::Held { by_owner: true },
            Reason::JobHeldAdmin => return Self::Held { by_owner: false },
            Reason::InvalidAccount | Reason::InvalidQOS => return Self::Access,
            Reason::None => crate::explain::words::brief(text),
            code => code.to_string(),
        };
        Self::Reported { reason, partitions }
    }

    pub fn kind(&self) -> CauseKind {
        match self {
            Self::NextPass => CauseKind::Pass,
            Self::Nodes(lack, _) => lack.kind(),
            Self::Behind(_) => CauseKind::Queue,
            Self::Depth { .. } => CauseKind::Depth,
            Self::Preempting => CauseKind::Preemption,
            Self::Limit(_) | Self::UsageThreshold { .. } => CauseKind::Limit,
            Self::Licence { .. } => CauseKind::Licences,
            Self::OwnReservation { .. } => CauseKind::Reservation,
            Self::Dependency | Self::DependencyFailed | Self::DeadEnd => CauseKind::Dependency,
            Self::ArrayThrottle => CauseKind::ArrayThrottle,
            Self::BeginTime | Self::Requeued => CauseKind::BeginTime,
            Self::Deadline => CauseKind::Other,
            Self::Held { .. } => CauseKind::Held,
            Self::Partition(PartitionBar::Access, _) | Self::Access => CauseKind::Access,
            Self::Partition(..) => CauseKind::Partition,
            Self::Reported { reason, .. } => match Reason::read(reason).0 {
                Reason::Priority => CauseKind::Queue,
                Reason::Resources | Reason::ReqNodeNotAvail | Reason::BadConstraints => {
                    CauseKind::Nodes
                }
                Reason::Limit(_) | Reason::QOSUsageThreshold => CauseKind::Limit,
                Reason::Licenses => CauseKind::Licences,
                Reason::Reservation | Reason::ReservationDeleted | Reason::ReservationInvalid => {
                    CauseKind::Reservation
                }
                Reason::AccountNotAllowed | Reason::QOSNotAllowed => CauseKind::Access,
                Reason::PartitionConfig | Reason::MaxMemPerLimit => CauseKind::Partition,
                other if other.is_of_partition() => CauseKind::Partition,
                _ => CauseKind::Other,
            },
            Self::Various(kind) => *kind,
        }
    }
}

impl Lack {
    pub fn of(obstacle: &Obstacle) -> Self {
        use {ChoiceObstacle as C, PlacementObstacle as P};
        match obstacle {
            Obstacle::Placement(obstacle) => match obstacle {
                P::Memory { .. }
                | P::RoundedMemory { .. }
                | P::TooSmall {
                    what: Hardware::Memory,
                    ..
                } => Self::Memory,
                P::Cpus { .. }
                | P::Sockets { .. }
                | P::DeviceSocket { .. }
                | P::PartitionCpus { .. }
                | P::Tasks { .. }
                | P::WholeNodeCpus { .. }
                | P::CoresRunOut { .. }
                | P::TooSmall {
                    what: Hardware::Cpus,
                    ..
                } => Self::Cpus,
                P::Occupied { .. } | P::Completing { .. } => Self::WholeNodes,
                P::TooFewNodes { .. } | P::RequiredNodes { .. } => Self::Number,
                _ => Self::Suitability,
            },
            Obstacle::Gres(obstacle) => Self::of_gres(obstacle),
            Obstacle::Choice(C::Short {
                scope: Scope::Anywhere | Scope::Required,
                lack,
            }) => match lack {
                Total::Nodes { .. } => Self::Number,
                Total::Cpus { .. } => Self::Cpus,
                Total::Gres { kind, .. } => Self::Gres(kind.name.to_string()),
            },
            Obstacle::Choice(C::RequiredUnusable(_) | C::RequiredTooLarge { .. }) => Self::Number,
            Obstacle::Choice(_) => Self::Nearness,
            Obstacle::Pass(PassObstacle::OutOfService(_)) => Self::Service,
            Obstacle::Limit(LimitObstacle::Reservation(
                window,
                ReservationBar::Holds { .. } | ReservationBar::HoldsPart { .. },
            )) => Self::Unreserved(window.name.clone()),
            Obstacle::Limit(_) => Self::Suitability,
            Obstacle::Pass(_) | Obstacle::Life(_) => Self::Number,
        }
    }

    fn of_gres(obstacle: &GresObstacle) -> Self {
        use GresObstacle as O;
        match obstacle {
            O::Count(shortage)
            | O::Rival(shortage)
            | O::OneDevice(shortage)
            | O::OneSharing(shortage)
            | O::PerSocket(shortage)
            | O::Binding(shortage)
            | O::Unsupported(shortage) => Self::Gres(shortage.kind.name.to_string()),
            O::Tasks { kind, .. } | O::StaleCounter { kind } | O::Unassigned { kind, .. } => {
                Self::Gres(kind.name.to_string())
            }
            O::Cpus(_) | O::NearCpus(_) => Self::Cpus,
            O::Memory { .. } => Self::Memory,
            _ => Self::Suitability,
        }
    }

    fn kind(&self) -> CauseKind {
        match self {
            Self::Memory => CauseKind::Memory,
            Self::Cpus => CauseKind::Cpus,
            Self::Gres(_) => CauseKind::Gres,
            Self::Service => CauseKind::OutOfService,
            Self::Unreserved(_) => CauseKind::Reservation,
            Self::WholeNodes | Self::Suitability | Self::Nearness | Self::Number => {
                CauseKind::Nodes
            }
        }
    }
}

impl LimitName {
    fn of(usage: &LimitUsage, scene: &Scene) -> Self {
        let account = || scene.jobs[scene.job?].spec.account.clone();
        let is_shared = matches!(usage.holder, Holder::Qos(_)) && usage.asked <= usage.value;
        let sharer = match usage.limit {
            _ if !is_shared => None,
            limit if limit.is_per_account() => account().map(|name| ["account ", &name].concat()),
            limit if limit.is_per_user() => Some(["user ", scene.user].concat()),
            _ => None,
        };
        Self {
            limit: usage.limit,
            title: limit::title(usage),
            unit: limit::unit(usage),
            sharer,
        }
    }
}

pub fn place(scene: &Scene) -> String {
    let partition = scene.partition.map(|id| scene.config.partition(id));
    partition.map_or(String::new(), |partition| partition.name.clone())
}

fn barred(bar: PartitionBar, scene: &Scene) -> WaitCause {
    WaitCause::Partition(bar, place(scene))
}
