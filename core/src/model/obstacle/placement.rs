//! What a node lacks for a job.

#[derive(Clone, Debug, PartialEq)]
pub enum PlacementObstacle {}

#[derive(Clone, Debug, PartialEq)]
pub enum PlacementNote {}
