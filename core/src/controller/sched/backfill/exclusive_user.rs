//! How `--exclusive=user` and `ExclusiveUser` bear on a future start.

use alloc::collections::BTreeMap;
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
    /// The last to empty comes first.
    tenancies: Option<Vec<(NodeId, Tenancy)>>,
}

#[derive(Clone, Copy, Debug)]
struct Tenancy {
    first_user: UserId,
    several_users: bool,
    private: bool,
    until: Instant,
}

pub fn is_private(controller: &Controller, job: &Job) -> bool {
    SharingPolicy::asked(controller.config.partition(job.partition), &job.request).private
}

impl ExclusiveUsers {
    pub fn new(controller: &Controller) -> Self {
        let some_node_is_private = controller
            .jobs
            .started()
            .any(|job| is_private(controller, job));
        Self {
            some_node_is_private,
            tenancies: None,
        }
    }

    pub fn job_started(&mut self, controller: &Controller, job: &Job) {
        self.some_node_is_private |= is_private(controller, job);
        self.tenancies = None;
    }

    pub fn matter_to(&self, controller: &Controller, job: &Job) -> bool {
        self.some_node_is_private || is_private(controller, job)
    }

    /// Drops the nodes where another user would still be in the way at `start`, and gives the time
    /// at which the first of them empties. Fails with such a time if the job can't spare a node.
    pub fn keep_usable(
        &mut self,
        controller: &Controller,
        job: &Job,
        min_nodes: u32,
        start: Instant,
        nodes: &mut NodeSet,
        trace: &mut Trace,
    ) -> Result<Option<Instant>, Instant> {
        if !self.matter_to(controller, job) {
            return Ok(None);
        }
        let private = is_private(controller, job);
        let tenancies = self.tenancies.get_or_insert_with(|| survey(controller));
        let required = job.request.required_nodes.as_ref();
        let mut spare = nodes.len().saturating_sub(min_nodes as usize);
        let (mut emptied, may_wait) = (None, controller.config.rules.plans_on_private_nodes);
        for &(node, tenancy) in tenancies
            .iter()
            .take_while(|(_, tenancy)| tenancy.until > start || !may_wait)
        {
            let own = tenancy.first_user == job.user;
            let usable = if private {
                own && !tenancy.several_users
            } else {
                own || !tenancy.private
            };
            if usable || !nodes.contains(node) {
                continue;
            }
            let until = tenancy.until;
            trace.note(|| Note::NodeRefused(node, PassObstacle::OtherUser { until }.into()));
            if !may_wait {
                nodes.remove(node);
                continue;
            }
            if spare == 0 || required.is_some_and(|required| required.contains(node)) {
                return Err(until);
            }
            nodes.remove(node);
            (spare, emptied) = (spare - 1, Some(until));
        }
        Ok(emptied)
    }
}

fn survey(controller: &Controller) -> Vec<(NodeId, Tenancy)> {
    let mut tenancies: BTreeMap<NodeId, Tenancy> = BTreeMap::new();
    for job in controller.jobs.started() {
        let (private, until) = (
            is_private(controller, job),
            job.times.end.unwrap_or_default(),
        );
        for node in job
            .allocation()
            .into_iter()
            .flat_map(|held| held.nodes.iter())
        {
            let first = Tenancy {
                first_user: job.user,
                several_users: false,
                private,
                until,
            };
            let tenancy = tenancies.entry(node).or_insert(first);
            if !tenancy.private && !tenancy.several_users {
                (tenancy.several_users, tenancy.private) =
                    (tenancy.first_user != job.user, private);
            }
            tenancy.until = tenancy.until.max(until);
        }
    }
    let mut tenancies: Vec<_> = tenancies.into_iter().collect();
    tenancies.sort_by_key(|(_, tenancy)| Reverse(tenancy.until));
    tenancies
}
