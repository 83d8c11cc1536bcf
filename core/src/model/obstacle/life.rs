//! What is wrong with a request, or keeps a job from being considered.

#[derive(Clone, Debug, PartialEq)]
pub enum LifeObstacle {}
