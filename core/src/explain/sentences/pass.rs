//! What other jobs, their plans and a pass's own limits do to a job.

use super::{Cause, Scene};
use crate::model::obstacle::pass::{PassNote, PassObstacle};

pub fn describe(_obstacle: &PassObstacle, _scene: &Scene) -> Cause {
    todo!()
}

pub fn narrate(_note: &PassNote, _scene: &Scene) -> Option<Cause> {
    todo!()
}
