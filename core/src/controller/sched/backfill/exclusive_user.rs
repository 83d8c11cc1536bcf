//! The nodes that other users' jobs bar a job from, and until when: "One user to a node" in
//! `docs/rules/sharing.md`.
//!
//! Acts on `--exclusive=user` and `ExclusiveUser`.

use alloc::rc::Rc;
use alloc::vec::Vec;

use crate::controller::Controller;
use crate::controller::sched::turn::blocked;
use crate::model::ids::{NodeId, UserId};
use crate::model::job::Job;
use crate::model::obstacle::pass::PassObstacle;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::model::trace::{Note, Trace};
use crate::select::SharingPolicy;

#[derive(Clone, Debug)]
pub struct ExclusiveUsers {
    /// Stays true if the job that made one so is preempted.
    has_private_node: bool,
    /// By node, and `None` for one that is not in use. Empty until a try needs it.
    tenancies: Vec<Option<Tenancy>>,
}

/// What backfill makes of the jobs on one node.
#[derive(Clone, Copy, Debug)]
struct Tenancy {
    owner: UserId,
    is_private: bool,
    is_mixed: bool,
    empties: Instant,
}

impl ExclusiveUsers {
    pub fn new(controller: &Controller) -> Self {
        Self {
            has_private_node: controller.occupancy.has_private_node(),
            tenancies: Vec::new(),
        }
    }

    /// Whether any node could be barred to the job.
    pub fn matter_to(&self, controller: &Controller, job: &Job) -> bool {
        self.has_private_node || keeps_others_off(controller, job)
    }

    /// Stock is taken afresh after a start, but not before a try needs it.
    pub fn note_start(&mut self, controller: &Controller) {
        self.has_private_node |= controller.occupancy.has_private_node();
        self.tenancies.clear();
    }

    /// Drops the nodes that a try at `start` loses, and gives when the first of them empties. If
    /// the job can't do without them, the error is when it could.
    pub fn keep_unbarred(
        &mut self,
        controller: &Controller,
        job: &Job,
        needed: u32,
        start: Instant,
        nodes: &mut NodeSet,
        trace: &mut Trace,
    ) -> Result<Option<Instant>, Instant> {
        if !self.matter_to(controller, job) {
            return Ok(None);
        }
        if self.tenancies.is_empty() {
            self.take_stock(controller);
        }
        let looks_ahead = controller.config.rules.plans_on_private_nodes;
        let mut lost: Vec<_> = (self.barred(controller, job, nodes))
            .filter(|(until, _)| !looks_ahead || *until > start)
            .collect();
        for &(until, node) in &lost {
            nodes.remove(node);
            trace.note(|| Note::NodeRefused(node, PassObstacle::OtherUser { until }.into()));
        }
        if !looks_ahead {
            return Ok(None);
        }
        lost.sort_unstable();
        match wait_for_enough(job, needed, nodes, &lost, trace) {
            Some(until) => Err(until),
            None => Ok(lost.first().map(|(until, _)| *until)),
        }
    }

    fn take_stock(&mut self, controller: &Controller) {
        self.tenancies.resize(controller.config.nodes.len(), None);
        (controller.jobs.started()).for_each(|job| self.add(controller, job));
    }

    fn add(&mut self, controller: &Controller, job: &Job) {
        let Some((held, end)) = job.allocation().zip(job.times.end) else {
            return;
        };
        let is_private = keeps_others_off(controller, job);
        let first = Tenancy {
            owner: job.user,
            is_private: false,
            is_mixed: false,
            empties: end,
        };
        for node in held.nodes.iter() {
            let tenancy = self.tenancies[node.index()].get_or_insert(first);
            tenancy.add(job.user, is_private, end);
        }
    }

    /// Those of `nodes` that the job is barred from, each after the time at which it empties.
    fn barred(
        &self,
        controller: &Controller,
        job: &Job,
        nodes: &NodeSet,
    ) -> impl Iterator<Item = (Instant, NodeId)> {
        let (user, is_private) = (job.user, keeps_others_off(controller, job));
        nodes.iter().filter_map(move |node| {
            let tenancy = self.tenancies[node.index()]?;
            (tenancy.bars(user, is_private)).then_some((tenancy.empties, node))
        })
    }
}

impl Tenancy {
    fn add(&mut self, user: UserId, keeps_others_off: bool, end: Instant) {
        self.empties = self.empties.max(end);
        // Only the first job that makes the node private or mixed is heeded.
        if !self.is_private && !self.is_mixed {
            (self.is_private, self.is_mixed) = (keeps_others_off, user != self.owner);
        }
    }

    fn bars(self, user: UserId, keeps_others_off: bool) -> bool {
        match keeps_others_off {
            true => self.is_mixed || self.owner != user,
            false => self.is_private && self.owner != user,
        }
    }
}

/// When enough of the `lost` nodes, and all required ones, have emptied. They are in that order.
/// `None` if the job needs none of them.
fn wait_for_enough(
    job: &Job,
    needed: u32,
    left: &NodeSet,
    lost: &[(Instant, NodeId)],
    trace: &mut Trace,
) -> Option<Instant> {
    let required = job.request.required_nodes.as_ref();
    let is_required = |node: NodeId| required.is_some_and(|nodes| nodes.contains(node));
    let last_required = lost.iter().rfind(|(_, node)| is_required(*node));
    let left = left.len() as u32;
    let last_lacking = (needed.checked_sub(left + 1)).and_then(|place| lost.get(place as usize));
    let (until, _) = last_required.max(last_lacking)?;
    if last_required.is_none() {
        blocked(trace, PassObstacle::TooFewNodes { needed, left });
    } else if trace.is_on() {
        let nodes = lost.iter().map(|(_, node)| *node);
        let nodes = Rc::new(nodes.filter(|node| is_required(*node)).collect());
        blocked(trace, PassObstacle::RequiredNodesTaken { nodes });
    }
    Some(*until)
}

fn keeps_others_off(controller: &Controller, job: &Job) -> bool {
    SharingPolicy::asked(controller.config.partition(job.partition), &job.request).private
}
