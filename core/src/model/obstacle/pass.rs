//! What other jobs, their plans and a pass's own limits do to a job.

#[derive(Clone, Debug, PartialEq)]
pub enum PassObstacle {}

#[derive(Clone, Debug, PartialEq)]
pub enum PassNote {}
