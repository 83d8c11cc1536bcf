//! How `--exclusive=user` and `ExclusiveUser` bear on a future start.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cmp::Reverse;

use crate::controller::Controller;
use crate::model::ids::{NodeId, UserId};
use crate::model::job::Job;
use crate::model::obstacle::pass::PassObstacle;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::model::trace::{Note, Trace};
use crate::select::SharingPolicy;

/// Who is on the nodes, worked out when a job first needs to know.
#[derive(Clone, Debug, Default)]
pub struct ExclusiveUsers {
    some_node_is_private: bool,
    /// The last to empty first, and in node order among equals.
    in_use: Option<Rc<[NodeInUse]>>,
}

#[derive(Clone, Copy, Debug)]
struct NodeInUse {
    node: NodeId,
    owner: UserId,
    empties: Instant,
    is_private: bool,
    is_mixed: bool,
}

pub fn is_private(controller: &Controller, job: &Job) -> bool {
    SharingPolicy::asked(controller.config.partition(job.partition), &job.request).private
}

impl ExclusiveUsers {
    pub fn new(controller: &Controller) -> Self {
        Self {
            some_node_is_private: controller.occupancy.has_private_node(),
            in_use: None,
        }
    }

    pub fn job_started(&mut self, controller: &Controller, job: &Job) {
        self.some_node_is_private |= is_private(controller, job);
        self.in_use = None;
    }

    pub fn matter_to(&self, controller: &Controller, job: &Job) -> bool {
        self.some_node_is_private || is_private(controller, job)
    }

    /// Takes out of `nodes` those that other users bar the job from at `start`, and says when the
    /// first of them empties. Fails with the time until which that leaves the job no room.
    pub fn keep_unbarred(
        &mut self,
        controller: &Controller,
        job: &Job,
        fewest: u32,
        start: Instant,
        nodes: &mut NodeSet,
        trace: &mut Trace,
    ) -> Result<Option<Instant>, Instant> {
        if !self.matter_to(controller, job) {
            return Ok(None);
        }
        let looks_ahead = controller.config.rules.plans_on_private_nodes;
        let keeps_others_off = is_private(controller, job);
        let required = job.request.required_nodes.as_ref();
        let in_use = self.in_use.get_or_insert_with(|| nodes_in_use(controller));
        let barred = (in_use.iter())
            .take_while(|used| !looks_ahead || used.empties > start)
            .filter(|used| used.bars(job.user, keeps_others_off));
        let (mut left, mut first_to_empty) = (nodes.len(), None);
        for &NodeInUse { node, empties, .. } in barred {
            if !nodes.contains(node) {
                continue;
            }
            let obstacle = PassObstacle::OtherUser { until: empties };
            trace.note(|| Note::NodeRefused(node, obstacle.into()));
            nodes.remove(node);
            left -= 1;
            if looks_ahead {
                if left < fewest as usize || required.is_some_and(|nodes| nodes.contains(node)) {
                    return Err(empties);
                }
                first_to_empty = Some(empties);
            }
        }
        Ok(first_to_empty)
    }
}

impl NodeInUse {
    fn bars(&self, user: UserId, keeps_others_off: bool) -> bool {
        match keeps_others_off {
            true => self.is_mixed || self.owner != user,
            false => self.is_private && self.owner != user,
        }
    }
}

fn nodes_in_use(controller: &Controller) -> Rc<[NodeInUse]> {
    let mut by_node = BTreeMap::new();
    for job in controller.jobs.started() {
        let (end, keeps_others_off) = (
            job.times.end.unwrap_or_default(),
            is_private(controller, job),
        );
        for node in job.allocation().iter().flat_map(|held| held.nodes.iter()) {
            let used = by_node.entry(node).or_insert(NodeInUse {
                node,
                owner: job.user,
                empties: end,
                is_private: false,
                is_mixed: false,
            });
            used.empties = used.empties.max(end);
            // Only the first job that makes it either is heeded.
            if !used.is_private && !used.is_mixed {
                (used.is_private, used.is_mixed) = (keeps_others_off, job.user != used.owner);
            }
        }
    }
    let mut in_use: Vec<NodeInUse> = by_node.into_values().collect();
    in_use.sort_by_key(|used| Reverse(used.empties));
    in_use.into()
}
