//! A job's priority, and what it is made of.

use alloc::vec::Vec;

#[derive(Clone, Debug, Default)]
pub struct JobPriority {
    /// Zero holds the job.
    pub value: u32,
    /// One for each of the job's partitions, where they differ.
    pub by_partition: Vec<u32>,
    /// Set by hand or by a hold, so that priority rounds leave it alone.
    pub fixed: bool,
    pub nice: i32,
    pub site_factor: i32,
    /// As of the last time that it was worked out.
    pub factors: Factors,
}

/// The parts that don't depend on a job's partition or QOS, each already weighted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Factors {
    pub age: f64,
    pub association: f64,
    pub fair_share: f64,
    pub job_size: f64,
}
