//! The epilogs that completing jobs wait for.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use crate::model::ids::{JobId, NodeId};
use crate::model::sets::NodeSet;
use crate::model::time::Instant;

/// Only those that take time are here.
#[derive(Clone, Debug, Default)]
pub struct Epilogs {
    by_job: BTreeMap<JobId, Vec<Epilog>>,
    ends: BTreeSet<(Instant, JobId)>,
    nodes: NodeSet,
}

/// One job's epilog on the nodes where it takes equally long.
#[derive(Clone, Debug)]
pub struct Epilog {
    /// `None` never ends.
    pub end: Option<Instant>,
    pub nodes: NodeSet,
}

impl Epilogs {
    pub fn begin(&mut self, job: JobId, epilog: Epilog) {
        self.ends.extend(epilog.end.map(|end| (end, job)));
        self.nodes |= &epilog.nodes;
        self.by_job.entry(job).or_default().push(epilog);
    }

    pub fn nodes(&self) -> &NodeSet {
        &self.nodes
    }

    pub fn jobs(&self) -> impl Iterator<Item = JobId> + Clone {
        self.by_job.keys().copied()
    }

    pub fn of(&self, job: JobId) -> &[Epilog] {
        self.by_job.get(&job).map_or(&[], Vec::as_slice)
    }

    /// The nodes that the job has yet to let go of.
    pub fn nodes_of(&self, job: JobId) -> NodeSet {
        self.of(job)
            .iter()
            .flat_map(|epilog| epilog.nodes.iter())
            .collect()
    }

    /// Each job that is still leaving the node, and until when.
    pub fn on(&self, node: NodeId) -> impl Iterator<Item = (JobId, Option<Instant>)> {
        self.by_job.iter().filter_map(move |(job, epilogs)| {
            Some((
                *job,
                epilogs
                    .iter()
                    .find(|epilog| epilog.nodes.contains(node))?
                    .end,
            ))
        })
    }

    pub fn next_end(&self) -> Option<Instant> {
        self.ends.first().map(|(end, _)| *end)
    }

    /// Ends those whose time is up, and gives their jobs.
    pub fn end_by(&mut self, now: Instant) -> Vec<JobId> {
        let due = self.ends.range(..=(now, JobId(u32::MAX)));
        let jobs: Vec<JobId> = due.map(|(_, job)| *job).collect();
        self.drop_from(&jobs, |epilog| epilog.end.is_some_and(|end| end <= now));
        jobs
    }

    /// Stops waiting for the node, and gives the jobs that did.
    pub fn give_up(&mut self, node: NodeId) -> Vec<JobId> {
        let jobs: Vec<JobId> = self.on(node).map(|(job, _)| job).collect();
        self.drop_from(&jobs, |epilog| {
            let was_there = epilog.nodes.contains(node);
            epilog.nodes.remove(node);
            was_there && epilog.nodes.is_empty()
        });
        jobs
    }

    fn drop_from(&mut self, jobs: &[JobId], mut is_over: impl FnMut(&mut Epilog) -> bool) {
        for job in jobs {
            let mut epilogs = self.by_job.remove(job).unwrap_or_default();
            for end in epilogs
                .extract_if(.., &mut is_over)
                .filter_map(|epilog| epilog.end)
            {
                self.ends.remove(&(end, *job));
            }
            self.by_job
                .extend((!epilogs.is_empty()).then_some((*job, epilogs)));
        }
        self.nodes.clear();
        self.by_job
            .values()
            .flatten()
            .for_each(|epilog| self.nodes |= &epilog.nodes);
    }
}
