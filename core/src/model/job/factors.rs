//! What a multifactor priority is made of.

/// The parts that don't depend on a job's partition or QOS, each already weighted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Factors {
    pub age: f64,
    pub association: f64,
    pub fair_share: f64,
    pub job_size: f64,
}
