//! A shortcut: from when each node has room enough to be worth testing for one job.

use alloc::rc::Rc;

use super::node_filter::NodeFilter;
use crate::model::config::MemoryRequest;
use crate::model::ids::NodeId;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::select::cache::{ForNeed, Moment, Room};
use crate::select::search::Selection;
use crate::select::topology::Reach;

/// It holds for the jobs that `CachedFits` serves. A node that it leaves out doesn't fit, or does
/// but can't be chosen and leaves no mark on the search.
pub struct Openings {
    now: NodeSet,
    later: NodeSet,
    times: Rc<ForNeed>,
    /// Such a job goes through the times in order, by runs, which are long beside wide jobs.
    lacks_several: bool,
    /// Before this too few nodes have room. `None` if they never have.
    pub enough_from: Option<Moment>,
}

impl Openings {
    pub fn new(search: &mut Selection, nodes: &NodeSet) -> Self {
        let (now, times) = room_times(search, nodes);
        let later = &(nodes - &now) & &times.later;
        let lacking = fewest_nodes(search).saturating_sub(now.len());
        let enough_from = match lacking {
            0 => Some(Moment::PRESENT),
            1 => later.iter().map(|node| times.from[node.index()]).min(),
            _ if lacking > later.len() => None,
            _ => {
                let mut count = 0;
                times.in_order().iter().find_map(|(from, run)| {
                    count += run
                        .clone()
                        .filter(|node| later.contains(NodeId::new(*node)))
                        .count();
                    (count >= lacking).then_some(*from)
                })
            }
        };
        Self {
            now,
            later,
            times,
            lacks_several: lacking > 1,
            enough_from,
        }
    }

    /// `None` while they are too few.
    pub fn at(&self, moment: Moment) -> Option<NodeSet> {
        self.enough_from.filter(|from| *from <= moment)?;
        if moment == Moment::PRESENT {
            return Some(self.now.clone());
        }
        let mut nodes = self.later.clone();
        if self.lacks_several {
            let mut by_then = NodeSet::with_room(self.times.from.len());
            let runs = self.times.in_order().iter();
            for (_, run) in runs.take_while(|(from, _)| *from <= moment) {
                by_then.set_run(run.clone(), true);
            }
            nodes &= &by_then;
        } else {
            nodes.retain(|node| self.times.from[node.index()] <= moment);
        }
        nodes |= &self.now;
        Some(nodes)
    }
}

/// The same for a series of forecasts, each of which gives up later than the one before.
#[derive(Clone)]
pub struct RoomAhead {
    /// It may hold nodes that the job was not offered.
    nodes: NodeSet,
    times: Rc<ForNeed>,
    /// How many of those times have come.
    passed: usize,
    wanted: usize,
}

impl RoomAhead {
    pub fn new(search: &mut Selection, nodes: &NodeSet) -> Self {
        let (nodes, times) = room_times(search, nodes);
        Self {
            nodes,
            times,
            passed: 0,
            wanted: fewest_nodes(search),
        }
    }

    /// If not, a forecast on `nodes` finds nothing by `give_up`, and leaves no mark.
    #[inline]
    pub fn may_suffice(&mut self, nodes: &NodeSet, give_up: Instant) -> bool {
        let coming = self.times.in_order()[self.passed..].iter();
        for (_, run) in coming.take_while(|(from, _)| from.time() <= give_up) {
            self.nodes.set_run(run.clone(), true);
            self.passed += 1;
        }
        self.nodes.overlaps(nodes)
            && (self.wanted == 1 || self.nodes.overlap_len(nodes) >= self.wanted)
    }
}

/// Those of the nodes that have room now, and when the others have.
fn room_times(search: &mut Selection, nodes: &NodeSet) -> (NodeSet, Rc<ForNeed>) {
    let (need, config, occupancy) = (need(search), search.query.config, search.occupancy);
    let (states, breaks) = (&mut search.findings.states, &search.breaks.by_use);
    let now = states.room_now(config, occupancy, [nodes, breaks], need);
    let times = states.room_later(config, occupancy, [&(nodes - &now), breaks], need);
    (now, times)
}

fn fewest_nodes(search: &Selection) -> usize {
    match search.request.job_request.node_counts.is_empty() {
        true => search.range.min.max(1) as usize,
        false => 1,
    }
}

/// Those of the nodes that have room now.
pub fn with_room_now(search: &mut Selection, nodes: &NodeSet) -> NodeSet {
    let (need, config, occupancy) = (need(search), search.query.config, search.occupancy);
    (search.findings.states).room_now(config, occupancy, [nodes, &search.breaks.by_use], need)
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
