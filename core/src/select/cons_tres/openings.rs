//! A shortcut: from when each node has room enough to be worth testing for one job.

use alloc::vec::Vec;
use core::ops::Range;

use super::node_filter::NodeFilter;
use crate::model::config::MemoryRequest;
use crate::model::ids::NodeId;
use crate::model::sets::NodeSet;
use crate::select::cache::{Moment, Room};
use crate::select::search::Selection;
use crate::select::topology::Reach;

/// It holds for the jobs that `CachedFits` serves. A node that it leaves out doesn't fit, or does
/// but can't be chosen and leaves no mark on the search.
pub struct Openings {
    runs: Vec<(Range<usize>, Moment)>,
    /// Before this too few nodes have room. `None` if they never have.
    pub enough_from: Option<Moment>,
}

impl Openings {
    pub fn new(search: &mut Selection, nodes: &NodeSet) -> Self {
        let (need, config, occupancy) = (need(search), search.query.config, search.occupancy);
        let states = &mut search.findings.states;
        let mut runs = Vec::with_capacity(nodes.len().min(256));
        runs.extend(nodes.runs(&search.breaks.by_use).filter_map(|run| {
            let from = states.has_room_from(config, occupancy, NodeId::new(run.start), &need)?;
            Some((run, from))
        }));
        let has_sizes = !search.request.job_request.node_counts.is_empty();
        let enough_from = match search.range.min as usize {
            wanted if wanted < 2 || has_sizes => runs.iter().map(|(_, from)| *from).min(),
            wanted => {
                if wanted < runs.len() {
                    runs.select_nth_unstable_by_key(wanted, |(_, from)| *from);
                }
                let soonest = wanted.min(runs.len());
                runs[..soonest].sort_unstable_by_key(|(_, from)| *from);
                let mut count = 0;
                let last = runs.iter().find(|(run, _)| {
                    count += run.len();
                    count >= wanted
                });
                last.map(|(_, from)| *from)
            }
        };
        Self { runs, enough_from }
    }

    /// `None` while they are too few.
    pub fn at(&self, moment: Moment) -> Option<NodeSet> {
        self.enough_from.filter(|from| *from <= moment)?;
        let mut nodes = NodeSet::default();
        for (run, _) in self.runs.iter().rev().filter(|(_, from)| *from <= moment) {
            nodes.set_run(run.clone(), true);
        }
        Some(nodes)
    }
}

/// Those of the nodes that have room now.
pub fn with_room_now(search: &mut Selection, nodes: &NodeSet) -> NodeSet {
    let (need, config, occupancy) = (need(search), search.query.config, search.occupancy);
    let mut open = nodes.clone();
    for run in nodes.runs(&search.breaks.by_use) {
        let room = (search.findings.states).room_now(config, occupancy, NodeId::new(run.start));
        if !room.covers(&need) {
            open.set_run(run, false);
        }
    }
    open
}

/// Whether a test may be given only the nodes that have room. It fails for a required node only if
/// it is offered that node, and picks among `--nodes` sizes by the number offered.
pub fn may_narrow(search: &Selection) -> bool {
    search.request.required.is_none() && search.request.job_request.node_counts.is_empty()
}

fn need(search: &Selection) -> Room {
    let (request, job_request) = (&search.request, search.request.job_request);
    let for_tasks = (request.tasks_on_a_node().max(1)).saturating_mul(request.cpus_per_task);
    let is_first_fit = search.range.max == 1 && request.config.rules.one_node_path;
    let alone = if is_first_fit && may_narrow(search) {
        Reach::new(request).cpus_of_one_node()
    } else {
        0
    };
    let memory = match request.stated_memory() {
        MemoryRequest::PerCpu(each) => each.saturating_mul(alone.into()),
        MemoryRequest::PerNode(_) => 0,
    };
    let gpus = job_request.gres.iter().filter(|gres| gres.kind.is_gpu());
    let gpus = gpus.map(|gres| gres.per_node.max(gres.per_task).max(1));
    Room {
        cpus: for_tasks.max(job_request.min_cpus_per_node).max(alone),
        is_whole: request.sharing.whole_nodes && job_request.core_spec.is_none(),
        memory: match request.tracks_memory {
            true => memory.max(NodeFilter::new(request, false).least_memory()),
            false => 0,
        },
        gpus: gpus.max().unwrap_or(0),
    }
}
