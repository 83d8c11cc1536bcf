//! How `--exclusive=user` and `ExclusiveUser` bear on a future start.

use crate::controller::Controller;
use crate::model::job::Job;
use crate::select::SharingPolicy;

/// Who is on the nodes, worked out when a job first needs to know.
#[derive(Clone, Debug, Default)]
pub struct ExclusiveUsers {
    some_node_is_private: bool,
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
        }
    }

    pub fn job_started(&mut self, controller: &Controller, job: &Job) {
        self.some_node_is_private |= is_private(controller, job);
    }

    pub fn matter_to(&self, controller: &Controller, job: &Job) -> bool {
        self.some_node_is_private || is_private(controller, job)
    }
}
