//! What is wrong with a request, or keeps a job from being considered.

use super::{Cause, Scene};
use crate::model::obstacle::life::LifeObstacle;

pub fn describe(_obstacle: &LifeObstacle, _scene: &Scene) -> Cause {
    todo!()
}
