//! What a job has on one node, before its GRES.

use super::offer::NodeOffer;
use crate::model::ids::NodeId;
use crate::model::sets::CoreSet;

pub struct Seat<'a> {
    pub node: NodeId,
    pub offer: &'a NodeOffer,
    pub cores: &'a CoreSet,
    pub cpus: u32,
    pub tasks: u32,
}
