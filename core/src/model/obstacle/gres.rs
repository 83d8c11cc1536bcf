//! What a node's GPUs and other generic resources lack.

#[derive(Clone, Debug, PartialEq)]
pub enum GresObstacle {}
