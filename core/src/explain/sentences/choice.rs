//! Why the nodes that fit are not enough, and why the chosen ones won.

use super::{Cause, Scene};
use crate::model::obstacle::choice::{ChoiceNote, ChoiceObstacle};

pub fn describe(_obstacle: &ChoiceObstacle, _scene: &Scene) -> Cause {
    todo!()
}

pub fn narrate(_note: &ChoiceNote, _scene: &Scene) -> Option<Cause> {
    todo!()
}
