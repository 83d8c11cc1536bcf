//! Suspending and resuming jobs: by hand, or under `PreemptMode=GANG`, which lets a job run only
//! while no job of its own or a higher tier runs on its cores. Time slices are not modelled.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::{Controller, EventKind};
use crate::model::config::PreemptAction;
use crate::model::ids::{JobId, NodeId, PartitionId};
use crate::model::job::{Job, JobPhase, JobState};
use crate::model::reason::SlurmError;
use crate::model::sets::CoreSet;
use crate::model::time::TimeLimit;

/// The started jobs that take part in gang scheduling, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Gang {
    members: Vec<Member>,
    /// Displaced jobs that are to be ended or requeued at the next start.
    doomed: Vec<JobId>,
}

#[derive(Clone, Copy, Debug)]
struct Member {
    job: JobId,
    running: bool,
}

/// The cores of the jobs that run, as one partition sees them.
struct Row {
    cores: BTreeMap<NodeId, CoreSet>,
    whole_nodes: bool,
    /// Some job of a higher tier runs, wherever that is.
    overshadowed: bool,
}

impl Row {
    fn add(&mut self, job: &Job) {
        for (node, share) in job
            .allocation()
            .into_iter()
            .flat_map(|held| held.shares.by_node())
        {
            self.cores.entry(node).or_default().union_with(&share.cores);
        }
    }

    fn add_if_clear(&mut self, job: &Job) -> bool {
        let clear = job
            .allocation()
            .into_iter()
            .flat_map(|held| held.shares.by_node())
            .all(|(node, share)| {
                let taken = self.cores.get(&node);
                taken.is_none_or(|taken| !self.whole_nodes && taken.is_disjoint(&share.cores))
            });
        if clear {
            self.add(job);
        }
        clear
    }
}

impl Controller {
    /// `scontrol suspend`, which also frees the job's cores for others.
    pub(super) fn suspend_by_hand(&mut self, id: JobId) -> Result<(), SlurmError> {
        let state = started_state(&self.jobs[id])?;
        self.jobs[id].priority.value = 0;
        if state == JobState::Running {
            self.suspend(id, true);
            self.leave_gang(id);
        }
        Ok(())
    }

    pub(super) fn resume_by_hand(&mut self, id: JobId) -> Result<(), SlurmError> {
        if started_state(&self.jobs[id])? != JobState::Suspended {
            return Err(SlurmError::JobNotSuspended);
        }
        self.resume(id);
        if self.jobs[id].priority.value == 0 {
            self.prioritise(id);
            self.gang.members.retain(|member| member.job != id);
            self.join_gang(id);
        }
        Ok(())
    }

    pub(super) fn suspend(&mut self, id: JobId, frees_cores: bool) {
        if self.jobs[id].state() == JobState::Running {
            let (now, run_time) = (self.now, self.jobs[id].run_time(self.now));
            self.occupancy.suspend(id, frees_cores);
            self.change_suspension(id, EventKind::Suspended, |phase| {
                phase.suspended(now, run_time)
            });
        }
    }

    fn resume(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        if job.state() != JobState::Suspended {
            return;
        }
        let now = self.now;
        // A victim's end stays where it was, however long it has been suspended.
        if let (Some(TimeLimit::Of(limit)), None) =
            (job.spec.time_limit, job.preemption.preempted_at)
        {
            job.times.end = Some(now + limit - job.suspension().run_before);
        }
        self.occupancy.resume(&self.config, id);
        self.change_suspension(id, EventKind::Resumed, |phase| phase.resumed(now));
    }

    fn change_suspension(
        &mut self,
        id: JobId,
        event: EventKind,
        change: impl FnOnce(JobPhase) -> JobPhase,
    ) {
        self.jobs.change_phase(id, change);
        self.set_timers(id);
        self.log(id, event);
    }

    pub(super) fn join_gang(&mut self, id: JobId) {
        let job = &self.jobs[id];
        if !self.config.preemption.mode.gang || job.het.is_some() {
            return;
        }
        self.gang.members.push(Member {
            job: id,
            running: job.state() == JobState::Running,
        });
        self.refresh_gangs();
        for id in core::mem::take(&mut self.gang.doomed) {
            self.evict(id, self.preempt_action(id));
        }
    }

    pub(super) fn leave_gang(&mut self, id: JobId) {
        let count = self.gang.members.len();
        self.gang.members.retain(|member| member.job != id);
        self.gang.doomed.retain(|job| *job != id);
        if self.gang.members.len() < count {
            self.refresh_gangs();
        }
    }

    /// From the highest tier down, stops the jobs that now clash and resumes those that don't.
    pub(super) fn refresh_gangs(&mut self) {
        let members = self.gang.members.iter();
        let mut partitions: Vec<PartitionId> = members
            .map(|member| self.jobs[member.job].partition)
            .collect();
        partitions.sort_by_key(|id| (Reverse(self.config.partition(*id).priority_tier), *id));
        partitions.dedup();
        for partition in partitions {
            let mut row = self.row_above(partition);
            let own =
                |place: &usize| self.jobs[self.gang.members[*place].job].partition == partition;
            let mut places: Vec<usize> = (0..self.gang.members.len()).filter(own).collect();
            places.sort_by_key(|place| !self.gang.members[*place].running);
            for place in places {
                let Member { job, running } = self.gang.members[place];
                let fits = (running || self.jobs[job].priority.value != 0)
                    && row.add_if_clear(&self.jobs[job]);
                self.gang.members[place].running = fits;
                match (running, fits) {
                    (false, true) => self.resume(job),
                    (true, false) => self.displace(job, row.overshadowed),
                    _ => {}
                }
            }
        }
    }

    fn row_above(&self, partition: PartitionId) -> Row {
        let tier = |partition| self.config.partition(partition).priority_tier;
        let mut row = Row {
            cores: BTreeMap::new(),
            whole_nodes: self.config.select.linear,
            overshadowed: false,
        };
        let running = self.gang.members.iter().filter(|member| member.running);
        for job in running.map(|member| &self.jobs[member.job]) {
            if tier(job.partition) > tier(partition) {
                row.add(job);
                row.overshadowed = true;
            }
        }
        row
    }

    fn displace(&mut self, id: JobId, overshadowed: bool) {
        match self.preempt_action(id) {
            PreemptAction::Cancel | PreemptAction::Requeue if overshadowed => {
                self.gang.doomed.push(id)
            }
            _ => self.suspend(id, false),
        }
    }

    pub(super) fn preempt_action(&self, id: JobId) -> PreemptAction {
        self.preemption().action(&self.jobs[id])
    }
}

fn started_state(job: &Job) -> Result<JobState, SlurmError> {
    match job.state() {
        JobState::Pending => Err(SlurmError::JobPending),
        state if state.is_finished() => Err(SlurmError::AlreadyDone),
        state => Ok(state),
    }
}
