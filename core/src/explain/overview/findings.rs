//! All that the survey of a queue has found, for those who draw figures from it.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::trial::PartitionTrial;
use super::verdict::Verdict;
use super::waiting::WaitingJob;
use crate::controller::Controller;
use crate::model::scenario::Scenario;
use crate::model::sets::NodeSet;
use crate::view::{Certainty, JobName};

pub struct Findings<'a> {
    pub scenario: &'a Scenario,
    pub asked: &'a Controller,
    /// After the next passes.
    pub then: &'a Controller,
    /// Each with the verdict on it.
    pub jobs: Vec<(&'a WaitingJob, &'a Verdict)>,
    pub trials: &'a [PartitionTrial],
}

impl Findings<'_> {
    /// Each trial that a cause rests on, with the places of its jobs.
    pub fn by_trial(&self) -> impl Iterator<Item = (&PartitionTrial, Vec<usize>)> {
        let mut jobs = alloc::vec![Vec::new(); self.trials.len()];
        for (place, (job, verdict)) in self.jobs.iter().enumerate() {
            for trial in job.trials.iter().filter(|_| verdict.is_replayed) {
                jobs[*trial].push(place);
            }
        }
        (self.trials.iter().zip(jobs)).filter(|(_, jobs)| !jobs.is_empty())
    }

    /// Each once, by id.
    pub fn names(&self, mut places: Vec<usize>) -> Vec<JobName> {
        places.sort_unstable();
        places.dedup();
        let labels = places.into_iter().map(|place| self.jobs[place].0.label);
        labels.map(|label| label.to_string()).collect()
    }

    /// A figure is known if the causes of all its jobs are.
    pub fn certainty(&self, places: &[usize]) -> Certainty {
        let mut verdicts = places.iter().map(|place| self.jobs[*place].1);
        match verdicts.all(|verdict| verdict.certainty == Certainty::Known) {
            true => Certainty::Known,
            false => Certainty::Likely,
        }
    }

    /// Those of its partitions, for a job of which only Slurm's word is known.
    pub fn wanted_nodes(&self, job: &WaitingJob) -> NodeSet {
        let partitions = self.asked.jobs[job.id].spec.partitions.iter();
        partitions.fold(NodeSet::default(), |all, id| {
            &all | &self.asked.config.partition(*id).nodes
        })
    }

    pub fn hostlist(&self, nodes: &NodeSet) -> String {
        self.asked.config.hostlist(nodes)
    }
}
