//! Suspending and resuming jobs, by hand or for gang scheduling.

use super::{Controller, EventKind};
use crate::model::config::PreemptAction;
use crate::model::ids::JobId;
use crate::model::job::{Job, JobPhase, JobState};
use crate::model::reason::SlurmError;

use crate::model::time::TimeLimit;

/// So many of the turns of a job under gang scheduling are logged.
const LOGGED_TURNS: u32 = 100;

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

    pub(super) fn resume(&mut self, id: JobId) {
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
        let job = &self.jobs[id];
        match job.suspension().count {
            count if count < LOGGED_TURNS || job.priority.value == 0 => self.log(id, event),
            LOGGED_TURNS if job.state() == JobState::Running => self.log(id, EventKind::TakesTurns),
            _ => {}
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
