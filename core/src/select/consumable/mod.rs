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
mod recall;
mod report;
mod settle;
mod tasks;
mod trial;

pub use future::earliest;
pub use preempt::now;
use recall::Recall;
use trial::{Mode, Trial};

use super::fit::node_set;
use super::memo::remember;
use super::occupancy::Outlook;
use super::search::{Miss, Search};
use crate::model::sets::NodeSet;
use crate::model::trace::Trace;

pub fn ever(search: &mut Search, nodes: &NodeSet, trace: &mut Trace) -> Result<NodeSet, Miss> {
    let recall = Recall::new(search, None, trace);
    let question = (search.range, nodes);
    let kind = recall
        .filter(|_| search.goes_by_request())
        .map(Recall::kind);
    if let Some(kind) = kind
        && let mut known = search.findings.kinds.get(kind).possibilities.iter()
        && let Some((_, answer)) = known.find(|((range, nodes), _)| (*range, nodes) == question)
    {
        return answer.clone();
    }
    let outlook = Outlook::new(search.occupancy);
    let choice = Trial::new(search, &outlook, Mode::Ever)
        .with(recall)
        .choose(nodes, trace);
    let answer = choice.map(|choice| node_set(&choice.fits));
    if let Some(kind) = kind {
        let answers = &mut search.findings.kinds.get(kind).possibilities;
        remember(answers, ((question.0, nodes.clone()), answer.clone()));
    }
    answer
}
