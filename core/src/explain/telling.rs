//! From a cause to the sentence and the finding that a reader gets.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::sentences::{Cause, Scene};
use super::words;
use crate::controller::Controller;
use crate::model::arrange::Arrange;
use crate::model::command::JobOptions;
use crate::model::ids::{JobId, UserId};
use crate::model::job::Job;
use crate::model::sets::NodeSet;
use crate::view::Finding;

impl<'a> Scene<'a> {
    pub fn of(controller: &'a Controller, job: &'a Job) -> Self {
        Self {
            job: Some(job.id),
            partition: Some(job.partition),
            ..Self::of_request(controller, job.user, &job.spec.options)
        }
    }

    /// For a submission that may have left no record.
    pub fn of_request(controller: &'a Controller, user: UserId, options: &'a JobOptions) -> Self {
        let config = &controller.config;
        Self {
            config,
            jobs: &controller.jobs,
            now: controller.now,
            job: None,
            options,
            user: &controller.users[user.index()].name,
            partition: options
                .partitions
                .first()
                .map_or(config.default_partition, |name| {
                    config.partition_named(name)
                }),
            node: None,
        }
    }

    /// A hostlist, or a count where that would be long.
    pub fn name_nodes(&self, nodes: &NodeSet) -> String {
        let names = self.config.hostlist(nodes);
        if names.len() > 40 && nodes.len() > 1 {
            words::count(nodes.len(), "node")
        } else {
            names
        }
    }
}

impl Cause {
    /// The clause, with the jobs in the way if it doesn't name them.
    pub fn told(&self, scene: &Scene) -> String {
        let jobs = self.distinct_jobs();
        if self.lasting || self.names_jobs || jobs.is_empty() {
            return self.clause.clone();
        }
        format!(
            "{} ({} {} in the way)",
            self.clause,
            scene.name_jobs(&jobs),
            words::agree(jobs.len(), "is", "are")
        )
    }

    pub fn sentence(&self, scene: &Scene) -> String {
        words::paragraph([words::sentence(&self.told(scene)), self.background.clone()])
    }

    pub fn finding(&self, scene: &Scene) -> Finding {
        let mut lines = Vec::new();
        for line in self.spans.iter().map(|span| span.line) {
            if line > 0 && !lines.contains(&line) {
                lines.push(line);
            }
        }
        let jobs = self
            .distinct_jobs()
            .into_iter()
            .filter(|job| scene.is_listed(*job))
            .map(|job| scene.label(job));
        Finding {
            sentence: self.sentence(scene),
            amounts: self.amounts.clone(),
            jobs: jobs.collect(),
            lines,
            rule: self.rule.map(String::from),
        }
    }

    fn distinct_jobs(&self) -> Vec<JobId> {
        let mut jobs = self.jobs.clone();
        jobs.arrange();
        jobs.dedup();
        jobs
    }
}
