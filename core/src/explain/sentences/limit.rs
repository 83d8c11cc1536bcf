//! What accounts, their limits and reservations forbid.

use super::{Cause, Scene};
use crate::model::obstacle::limit::LimitObstacle;

pub fn describe(_obstacle: &LimitObstacle, _scene: &Scene) -> Cause {
    todo!()
}
