//! "Open nodes" in `docs/rules/linear.md`: those that have the GRES, the memory and a place for a
//! job. Acts on `CR_Memory`, `--gres`, `--mem` and `--mem-per-cpu`.

use crate::model::config::{Megabytes, MemoryRequest};
use crate::model::ids::NodeId;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::placement::{Attempt, Clash, PlacementNote, PlacementObstacle};
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};
use crate::select::fit::{self, job_memory};
use crate::select::gres::NodeGres;
use crate::select::occupancy::{OccupancyView, Presence};
use crate::select::request::SelectRequest;
use crate::select::search::Selection;
use crate::select::sharing::NodeSharing;

/// The most jobs that an open node has already.
#[derive(Clone, Copy)]
pub struct Bound {
    pub running: u32,
    pub with_suspended: u32,
}

impl Bound {
    /// With any number of suspended jobs.
    pub const fn running(running: u32) -> Self {
        Self {
            running,
            with_suspended: u32::MAX,
        }
    }
}

#[derive(Clone, Copy)]
pub struct NodeTest<'t> {
    pub nodes: &'t NodeSet,
    pub view: &'t OccupancyView<'t>,
    pub bound: Bound,
}

impl NodeTest<'_> {
    pub fn open(self, search: &Selection, trace: &mut Trace) -> NodeSet {
        trace.note(|| Note::Placement(PlacementNote::Attempt(Attempt::IdleCores)));
        self.open_among(self.nodes, search, trace)
    }

    /// `some` are a part of the tested nodes.
    pub fn open_among(self, some: &NodeSet, search: &Selection, trace: &mut Trace) -> NodeSet {
        let request = &search.request;
        let memory = self.memory_need(request);
        passing(some, &search.breaks.by_use, trace, |node, trace| {
            // `&`, since a lack of memory and of a place are both told.
            self.has_gres(request, node, trace)
                && self.has_memory(request, memory, node, trace)
                    & self.has_place(request, node, trace)
        })
    }

    /// `None` where memory is not counted.
    fn memory_need(self, request: &SelectRequest) -> Option<MemoryRequest> {
        request
            .tracks_memory
            .then(|| match request.stated_memory() {
                MemoryRequest::PerNode(0) => {
                    let mut nodes = self.nodes.iter();
                    let first = nodes.find(|node| self.has_gres(request, *node, &mut Trace::off()));
                    let size = |node| job_memory(&request.config.node(node).shape);
                    MemoryRequest::PerNode(first.map_or(0, size))
                }
                stated => stated,
            })
    }

    fn has_gres(self, request: &SelectRequest, node: NodeId, trace: &mut Trace) -> bool {
        request.gres.is_empty()
            || reaches_gres(request, node, &self.view.gres(request.config, node), trace)
    }

    fn has_memory(
        self,
        request: &SelectRequest,
        need: Option<MemoryRequest>,
        node: NodeId,
        trace: &mut Trace,
    ) -> bool {
        let shape = &request.config.node(node).shape;
        let asked = match need {
            None => return true,
            Some(MemoryRequest::PerNode(memory)) => memory,
            Some(MemoryRequest::PerCpu(each)) => each.saturating_mul(shape.cpus.into()),
        };
        let held = |other: Presence| match is_running(other) {
            true => other.holding.share.memory,
            false => 0,
        };
        let total = job_memory(shape);
        let free = (self.view.on(node).map(held)).fold(total, Megabytes::saturating_sub);
        let jobs = || self.view.jobs_on(node, |other| held(other) > 0);
        fit::has_memory(node, [asked, free, total], jobs, trace)
    }

    fn has_place(self, request: &SelectRequest, node: NodeId, trace: &mut Trace) -> bool {
        let count = |counts: fn(Presence) -> bool| {
            self.view.on(node).filter(|other| counts(*other)).count() as u32
        };
        let too_many = match request.sharing.company {
            NodeSharing::Refused => Clash::MineIsWhole,
            NodeSharing::Tolerated | NodeSharing::Welcome => Clash::Crowded,
        };
        type Limit = (fn(Presence) -> bool, u32, Clash);
        let limits: [Limit; 3] = [
            (refuses_to_share, 0, Clash::TheirsIsWhole),
            (is_running, self.bound.running, too_many),
            (|_| true, self.bound.with_suspended, too_many),
        ];
        let passed = (limits.into_iter()).find(|(counts, most, _)| count(*counts) > *most);
        if let Some((counts, _, clash)) = passed {
            trace.note(|| {
                let jobs = self.view.jobs_on(node, counts);
                Note::NodeRefused(node, PlacementObstacle::Occupied { clash, jobs }.into())
            });
        }
        passed.is_none()
    }
}

/// The nodes that count when the question is whether the job could ever run.
pub fn ever(search: &Selection, nodes: &NodeSet, trace: &mut Trace) -> NodeSet {
    trace.note(|| Note::Placement(PlacementNote::Attempt(Attempt::Ever)));
    passing(nodes, &search.breaks.by_hardware, trace, |node, trace| {
        reaches_gres(&search.request, node, &NodeGres::default(), trace)
    })
}

/// A shortcut: unless each refusal is to be noted, one node stands for those up to the next break.
fn passing(
    nodes: &NodeSet,
    breaks: &NodeSet,
    trace: &mut Trace,
    passes: impl Fn(NodeId, &mut Trace) -> bool,
) -> NodeSet {
    let mut passed = nodes.clone();
    for run in nodes.runs(if trace.is_on() { nodes } else { breaks }) {
        if !passes(NodeId::new(run.start), trace) {
            passed.set_run(run, false);
        }
    }
    passed
}

fn reaches_gres(request: &SelectRequest, node: NodeId, used: &NodeGres, trace: &mut Trace) -> bool {
    let total = request.config.node(node).shape.cores();
    let obstacle: Obstacle = match request.gres.check_counts(node, used) {
        Ok(near) if near >= total => return true,
        Ok(near) => PlacementObstacle::FarCores { near, total }.into(),
        Err(shortage) => shortage.into(),
    };
    trace.note(|| Note::NodeRefused(node, obstacle));
    false
}

/// A job that waits for its time slice counts too.
fn is_running(other: Presence) -> bool {
    other.active
}

fn refuses_to_share(other: Presence) -> bool {
    is_running(other) && other.running_job.sharing.company == NodeSharing::Refused
}
