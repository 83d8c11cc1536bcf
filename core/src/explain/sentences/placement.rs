//! What a node lacks for a job, and how its cores were chosen.

use super::{Cause, Scene};
use crate::model::obstacle::placement::{PlacementNote, PlacementObstacle};

pub fn describe(_obstacle: &PlacementObstacle, _scene: &Scene) -> Cause {
    todo!()
}

pub fn narrate(_note: &PlacementNote, _scene: &Scene) -> Option<Cause> {
    todo!()
}
