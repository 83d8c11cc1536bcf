//! What accounts, their limits and reservations forbid.

#[derive(Clone, Debug, PartialEq)]
pub enum LimitObstacle {}
