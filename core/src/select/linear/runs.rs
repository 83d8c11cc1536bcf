//! "Whole nodes" in `docs/rules/choosing-nodes.md`: which of the usable nodes a job gets under
//! `select/linear`. Acts on `--nodelist`, `--contiguous` and `--ntasks-per-node`.

use alloc::vec::Vec;

use crate::model::arrange::Arrange;
use crate::model::ids::NodeId;
use crate::model::obstacle::placement::{PlacementNote, PlacementObstacle, WholeNodeRule};
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Stage, Trace};
use crate::select::candidates::{has_required, task_capacity};
use crate::select::node_rank::NodeRank;
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;
use crate::select::topology::need::JobNeed;
use crate::select::topology::neighbours::NodeRuns;

pub fn choose(
    request: &SelectRequest,
    range: NodeRange,
    usable: &NodeSet,
    trace: &mut Trace,
) -> Option<NodeSet> {
    trace.note(|| Note::Placement(PlacementNote::Fitting(usable.clone())));
    trace.enter(Stage::Choice);
    let (asked, fitting) = (range.min, usable.len() as u32);
    if fitting < asked {
        trace.note(|| Note::Blocked(PlacementObstacle::TooFewNodes { asked, fitting }.into()));
        return None;
    }
    if !has_required(request.required.as_ref(), usable, trace) {
        return None;
    }
    let mut job = WholeNodes {
        request,
        usable,
        need: JobNeed::without_gres(request, range),
        taken: NodeSet::default(),
    };
    job.take(
        request.required.iter().flat_map(NodeSet::iter),
        JobNeed::has_no_room,
    );
    let (rule, is_placed) = if job.needs_large_nodes() {
        (WholeNodeRule::LargestFirst, job.take_largest())
    } else {
        (WholeNodeRule::Neighbours, job.take_runs())
    };
    trace.note(|| match is_placed {
        true => Note::Placement(PlacementNote::WholeNodes(job.taken.clone(), rule)),
        false => Note::Blocked(job.obstacle(range, rule).into()),
    });
    is_placed.then_some(job.taken)
}

struct WholeNodes<'p, 'a> {
    request: &'p SelectRequest<'a>,
    usable: &'p NodeSet,
    need: JobNeed<'a>,
    taken: NodeSet,
}

impl<'a> WholeNodes<'_, 'a> {
    /// The CPUs that a node counts for.
    fn size(&self, node: NodeId) -> u32 {
        let job_request = self.request.job_request;
        let tasks = job_request.tasks_per_node.filter(|tasks| *tasks > 0);
        let needed = tasks.map_or(u32::MAX, |tasks| {
            tasks.saturating_mul(job_request.cpus_per_task.max(1))
        });
        task_capacity(job_request, &self.request.config.node(node).shape).min(needed)
    }

    fn take(&mut self, nodes: impl Iterator<Item = NodeId>, done: impl Fn(&JobNeed<'a>) -> bool) {
        for node in nodes {
            if done(&self.need) {
                break;
            }
            if !self.taken.contains(node) {
                self.taken.insert(node);
                self.need.count(self.size(node));
            }
        }
    }

    fn needs_large_nodes(&self) -> bool {
        let alike = || self.usable.runs(&self.request.config.new_shapes);
        let sizes = || alike().map(|run| self.size(NodeId::new(run.start)));
        sizes().min().is_some_and(|smallest| {
            self.need.cpus > self.need.aim.saturating_mul(smallest.into())
                && sizes().any(|size| size != smallest)
        })
    }

    fn take_largest(&mut self) -> bool {
        let mut nodes: Vec<NodeId> = self.usable.iter().collect();
        nodes.arrange_by_key(|node| self.size(*node));
        self.take(nodes.into_iter().rev(), JobNeed::is_finished);
        self.need.is_held()
    }

    fn take_runs(&mut self) -> bool {
        let contiguous = self.request.job_request.contiguous;
        let mut runs = NodeRuns::new(&self.need, contiguous);
        for node in self.usable.iter() {
            if self.taken.contains(node) {
                runs.add_required(node, NodeRank::default());
            } else {
                runs.add(node.index()..node.index() + 1, NodeRank::default())
                    .add(1, self.size(node));
            }
        }
        runs.close(!self.taken.is_empty());
        while !self.need.is_finished()
            && let Some(run) = runs.next_for(&self.need)
        {
            self.take(run.in_order(), JobNeed::is_finished);
            // The run holds the job, and Slurm doesn't look whether the job had room for it.
            if contiguous {
                return true;
            }
        }
        self.need.is_held()
    }

    /// Under `--contiguous` nothing was taken, so the best run stands for what is offered.
    fn obstacle(&self, range: NodeRange, rule: WholeNodeRule) -> PlacementObstacle {
        let contiguous = self.request.job_request.contiguous && rule == WholeNodeRule::Neighbours;
        let cpus = |nodes: &mut dyn Iterator<Item = NodeId>| {
            let sizes = nodes.take(range.max as usize).map(|node| self.size(node));
            sizes.fold(0, u32::saturating_add)
        };
        let offered = if contiguous {
            let no_breaks = NodeSet::default();
            let runs = self.usable.runs(&no_breaks);
            runs.map(|run| cpus(&mut run.map(NodeId::new)))
                .max()
                .unwrap_or(0)
        } else {
            cpus(&mut self.taken.iter())
        };
        PlacementObstacle::WholeNodeCpus {
            asked: self.request.min_cpus,
            offered,
            contiguous,
        }
    }
}
