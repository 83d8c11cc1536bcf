//! When two nodes that fail the same check are told of together.

use alloc::string::String;
use alloc::vec::Vec;

use super::sentences::Scene;
use crate::model::node_state::Outage;

use crate::model::ids::JobId;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::gres::{GresObstacle, Shortage};
use crate::model::obstacle::limit::{LimitObstacle, ReservationBar};
use crate::model::obstacle::pass::PassObstacle;
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::time::Instant;

/// What a reader is told of a node's obstacle that can differ from node to node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Figures {
    /// Such as what is asked and free. The jobs that hold the rest are merely listed beside them.
    Amounts([u64; 3]),
    /// The same for devices that a rival kind of request rules out.
    Rivalry([u64; 3]),
    /// The jobs that are the obstacle, and from or until when. All stand-ins are `None`.
    Jobs(Vec<Option<JobId>>, Option<Instant>),
    /// With since when it powers down.
    OutOfService(Option<Outage>, Option<String>, Option<Instant>),
    None,
}

impl Figures {
    pub fn of(obstacle: &Obstacle, scene: &Scene) -> Self {
        match obstacle {
            Obstacle::Placement(obstacle) => Self::of_placement(obstacle, scene),
            Obstacle::Gres(obstacle) => Self::of_gres(obstacle),
            Obstacle::Pass(obstacle) => Self::of_pass(obstacle, scene),
            Obstacle::Limit(LimitObstacle::Reservation(
                _,
                ReservationBar::HoldsPart { cores, gres, .. }
                | ReservationBar::OwnPart { cores, gres, .. },
            )) => Self::Amounts([*cores, gres.as_deref().map_or(0, |(_, count)| *count), 0]),
            Obstacle::Life(_) | Obstacle::Limit(_) | Obstacle::Choice(_) => Self::None,
        }
    }

    fn of_placement(obstacle: &PlacementObstacle, scene: &Scene) -> Self {
        use PlacementObstacle as O;
        match *obstacle {
            O::Completing { .. } => {
                let (jobs, ends): (Vec<_>, Vec<_>) = scene
                    .node
                    .into_iter()
                    .flat_map(|node| scene.jobs.epilogs.on(node))
                    .unzip();
                Self::jobs(&jobs, ends.into_iter().max().flatten(), scene)
            }
            O::Occupied { ref jobs, .. } => Self::jobs(jobs, None, scene),
            O::TooSmall { asked, total, .. } => Self::shortage([asked, total, total]),
            O::Memory {
                asked, free, total, ..
            } => Self::shortage([asked, free, total]),
            O::Cpus {
                asked, free, total, ..
            }
            | O::RestrictedCores {
                asked, free, total, ..
            } => Self::shortage([asked, free, total].map(u64::from)),
            O::Sockets { free: 0, .. } => Self::None,
            O::Sockets {
                asked, free, total, ..
            } => Self::Amounts([asked, free, total].map(u64::from)),
            O::PartitionCpus {
                asked, used, limit, ..
            } => Self::Amounts([asked, used, limit].map(u64::from)),
            O::FarCores { near, total } => Self::Amounts([total, near, total].map(u64::from)),
            O::DeviceSocket { socket, .. } => Self::one(socket.into()),
            _ => Self::None,
        }
    }

    fn of_gres(obstacle: &GresObstacle) -> Self {
        use GresObstacle as O;
        let amounts = |shortage: &Shortage| [shortage.asked, shortage.free, shortage.total];
        match obstacle {
            O::Count(shortage) | O::OneDevice(shortage) | O::NearCpus(shortage) => {
                Self::shortage(amounts(shortage))
            }
            O::OneSharing(shortage)
            | O::PerSocket(shortage)
            | O::Binding(shortage)
            | O::Unsupported(shortage) => Self::one(shortage.free),
            O::Rival(shortage) => Self::Rivalry(amounts(shortage)),
            O::Cpus(shortage) => Self::Amounts(amounts(shortage)),
            O::Memory {
                asked, free, total, ..
            } => Self::Amounts([*asked, *free, *total]),
            O::Tasks { tasks, .. } => Self::one(*tasks),
            O::Refused(_) | O::StaleCounter { .. } | O::Unassigned { .. } => Self::None,
        }
    }

    fn of_pass(obstacle: &PassObstacle, scene: &Scene) -> Self {
        use PassObstacle as O;
        match *obstacle {
            O::OutOfService(ref state) => Self::OutOfService(
                state.outage(),
                state.reason.clone(),
                Some(state.since).filter(|_| state.outage() == Some(Outage::PoweringDown)),
            ),
            O::KeptFor { job } => Self::jobs(&[job], None, scene),
            O::PlannedFor { job, from, .. } => Self::jobs(&[job], Some(from.max(scene.now)), scene),
            O::HeldWhole { job, until } => Self::jobs(&[job], Some(until), scene),
            O::OtherUser { until } => Self::jobs(&[], Some(until), scene),
            _ => Self::None,
        }
    }

    fn one(amount: u64) -> Self {
        Self::Amounts([amount; 3])
    }

    /// What is free doesn't matter on a node that is too small.
    fn shortage([asked, free, total]: [u64; 3]) -> Self {
        Self::Amounts([asked, if asked > total { total } else { free }, total])
    }

    fn jobs(jobs: &[JobId], time: Option<Instant>, scene: &Scene) -> Self {
        let listed = |job: &JobId| scene.is_listed(*job).then_some(*job);
        Self::Jobs(jobs.iter().map(listed).collect(), time)
    }
}
