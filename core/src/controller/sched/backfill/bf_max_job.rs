//! How many jobs of each user, association and partition backfill has looked at.
//!
//! The caps are `bf_max_job_user`, `bf_max_job_assoc`, `bf_max_job_part` and
//! `bf_max_job_user_part`. `bf_job_part_count_reserve` caps a partition's plans.

use alloc::collections::BTreeMap;

use crate::model::config::BackfillConfig;
use crate::model::hash::HashMap;
use crate::model::ids::PartitionId;
use crate::model::job::Job;
use crate::model::obstacle::pass::{Cap, PassObstacle, PlanBar};
use crate::model::time::Instant;

/// Slurm resets these counts by the clock, so passes within one second share them.
#[derive(Clone, Debug, Default)]
pub struct BfMaxJob {
    at: Instant,
    jobs: HashMap<(usize, u32, u32), u32>,
    plans: BTreeMap<PartitionId, u32>,
}

impl BfMaxJob {
    pub fn carried_to(&self, now: Instant) -> Self {
        if self.at == now {
            self.clone()
        } else {
            Self {
                at: now,
                ..Self::default()
            }
        }
    }

    /// Refuses a job that is over a quota, and otherwise charges it if it `counts`.
    pub fn admit(
        &mut self,
        settings: &BackfillConfig,
        job: &Job,
        counts: bool,
    ) -> Result<(), PassObstacle> {
        let caps = [
            settings.max_job_user_part,
            settings.max_job_part,
            settings.max_job_assoc,
            settings.max_job_user,
        ];
        if caps.iter().all(Option::is_none) {
            return Ok(());
        }
        let (user, partition) = (job.user.0, job.partition.0);
        let per_user = settings
            .max_job_user
            .filter(|_| settings.max_job_assoc.is_none());
        let quotas = [
            (
                Cap::PerUserInPartition,
                settings.max_job_user_part,
                user,
                partition,
            ),
            (Cap::PerPartition, settings.max_job_part, 0, partition),
            (
                Cap::PerAssociation,
                job.spec.association.and(settings.max_job_assoc),
                job.spec.association.unwrap_or_default().0,
                0,
            ),
            (Cap::PerUser, per_user, user, 0),
        ];
        let in_force = quotas
            .into_iter()
            .filter_map(|(cap, most, who, place)| Some((cap, most?, (cap as usize, who, place))));
        for (cap, most, key) in in_force.clone() {
            if self.jobs.get(&key).is_some_and(|seen| *seen >= most) {
                return Err(cap.at(most));
            }
        }
        for (_, _, key) in in_force.filter(|_| counts) {
            *self.jobs.entry(key).or_default() += 1;
        }
        Ok(())
    }

    pub fn plan_bar(&self, settings: &BackfillConfig, partition: PartitionId) -> Option<PlanBar> {
        let most = settings.job_part_count_reserve?;
        (*self.plans.get(&partition)? >= most).then_some(PlanBar::PartitionPlans(most))
    }

    pub fn count_plan(&mut self, partition: PartitionId) {
        *self.plans.entry(partition).or_default() += 1;
    }
}
