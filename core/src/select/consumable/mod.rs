//! `select/cons_tres`: jobs get cores, memory and devices within nodes.
//!
//! One `trial` takes a set of nodes through the `gate`, finds each one's `node_fit` with ever fewer
//! cores in the way, has nodes chosen, and `settle`s tasks and cores on them. Preemption and
//! backfill's look into the `future` repeat it with jobs taken out.

mod barrier;
mod cores;
mod count;
mod future;
mod gate;
mod node_fit;
mod preempt;
mod report;
mod settle;
mod tasks;
mod trial;

pub use future::earliest;
pub use preempt::now;
use trial::{Mode, Trial};

use super::occupancy::Outlook;
use super::search::{Miss, Search};
use crate::model::sets::NodeSet;
use crate::model::trace::Trace;

pub fn ever(search: &mut Search, nodes: &NodeSet, trace: &mut Trace) -> Result<NodeSet, Miss> {
    let outlook = Outlook::new(search.occupancy);
    let choice = Trial::new(search, &outlook, Mode::Ever).choose(nodes, trace)?;
    Ok(choice.fits.iter().map(|fit| fit.node).collect())
}
