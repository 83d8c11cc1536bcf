//! Can this job run on these nodes, and on which cores and devices?

pub mod gres;
