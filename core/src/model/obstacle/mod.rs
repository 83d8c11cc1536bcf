//! Why a check failed, with both sides of its comparison. `explain` words these, but for Slurm's own messages.

pub mod choice;
pub mod gres;
pub mod life;
pub mod limit;
pub mod pass;
pub mod placement;
pub mod step;

use core::mem::discriminant;

use super::config::Config;
use super::time::Instant;

macro_rules! obstacles {
    ($($(#[$doc:meta])* $family:ident($kind:ty),)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Obstacle {
            $($(#[$doc])* $family($kind),)*
        }

        $(impl From<$kind> for Obstacle {
            fn from(obstacle: $kind) -> Self {
                Self::$family(obstacle)
            }
        })*
    };
}

obstacles! {
    /// The request itself, or the job's own state: holds, dependencies, partition limits.
    Life(life::LifeObstacle),
    /// Accounts, their limits, and reservations.
    Limit(limit::LimitObstacle),
    /// Other jobs' turns and plans, licences, and the depth of a pass.
    Pass(pass::PassObstacle),
    /// One node's state, features, cores or memory.
    Placement(placement::PlacementObstacle),
    Gres(gres::GresObstacle),
    /// The nodes that fit don't add up to the job.
    Choice(choice::ChoiceObstacle),
}

impl Obstacle {
    /// `false` if it stays until someone changes the job or the cluster.
    pub fn waiting_can_help(&self, config: &Config, now: Instant) -> bool {
        match self {
            Self::Life(obstacle) => obstacle.waiting_can_help(),
            Self::Limit(obstacle) => obstacle.waiting_can_help(now),
            Self::Pass(obstacle) => obstacle.waiting_can_help(config),
            Self::Placement(obstacle) => obstacle.waiting_can_help(),
            Self::Gres(obstacle) => obstacle.waiting_can_help(),
            Self::Choice(obstacle) => obstacle.waiting_can_help(),
        }
    }

    /// Whether two nodes with these obstacles fail the same check, by whatever amounts.
    pub fn is_of_same_check(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Placement(one), Self::Placement(other)) => one.is_of_same_check(other),
            (Self::Gres(one), Self::Gres(other)) => one.is_of_same_check(other),
            (Self::Limit(one), Self::Limit(other)) => one.is_of_same_check(other),
            (Self::Pass(one), Self::Pass(other)) => discriminant(one) == discriminant(other),
            _ => self == other,
        }
    }
}
