//! Why a check failed, with both sides of its comparison. Only `explain` puts these into words.

pub mod choice;
pub mod gres;
pub mod life;
pub mod limit;
pub mod pass;
pub mod placement;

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
