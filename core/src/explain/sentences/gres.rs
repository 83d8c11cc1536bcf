//! What a node's GPUs and other generic resources lack.

use super::{Cause, Scene};
use crate::model::obstacle::gres::GresObstacle;

pub fn describe(_obstacle: &GresObstacle, _scene: &Scene) -> Cause {
    todo!()
}
