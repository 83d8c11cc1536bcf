//! The passing of time: jobs' exits, the controller's periodic checks, and priority rounds.
//!
//! The clock stops only where something may happen, so an idle stretch costs nothing.
//!
//! Acts on `OverTimeLimit`, `PriorityCalcPeriod`, `sched_interval` and `power_save_interval`.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::timers::{Timers, round_up};
use super::{Controller, sched};
use crate::model::arrange::Arrange;
use crate::model::config::PreemptAction;
use crate::model::ids::JobId;
use crate::model::job::{Job, JobState};
use crate::model::reason::Reason;
use crate::model::time::{Duration, Instant};
use crate::policy::priority;

/// Between two rounds of the periodic checks.
pub(super) const TICK: Duration = Duration(30);

#[derive(Clone, Debug, Default)]
pub struct Clock {
    exits: Timers<JobId>,
    /// When the periodic check will find each running job past its limit.
    expiries: Timers<JobId>,
    /// From when the check of deadlines and dependencies, and that of eligible times, can find
    /// anything new.
    weeding_due: Option<Instant>,
    eligibility_due: Option<Instant>,
    /// The same for the check of reservations.
    reservations_due: Option<Instant>,
    /// A command has brought the check of eligible times forward to the next tick.
    pub hurried: bool,
    /// Nodes have changed since reservations were last repaired.
    pub repair_due: bool,
    /// Nodes got features since the last tick, as they do when the controller starts.
    pub has_new_features: bool,
}

impl Clock {
    /// A scenario that begins later has a controller that has long been running.
    pub fn at(start: Instant) -> Self {
        Self {
            has_new_features: start == Instant(0),
            ..Self::default()
        }
    }
}

/// Work that is meant to come every `period` comes at the first tick after that.
fn in_ticks(period: Duration) -> Duration {
    round_up(Instant(period.0.max(1)), TICK) - Instant(0)
}

impl Controller {
    /// Lets time pass with exits, periodic checks and priority rounds, but no pass.
    pub fn advance_to(&mut self, target: Instant) {
        self.finish_all_completing();
        while self.now < target {
            let exit = self.clock.exits.next().map(|exit| exit.max(self.now));

            let stop = [
                exit,
                self.next_tick(),
                self.next_node_event(),
                self.next_time_slice(),
            ]
            .into_iter()
            .flatten()
            .fold(target, Instant::min);
            let moved = core::mem::replace(&mut self.now, stop) < stop;
            while let Some(job) = { self.clock.exits.due(stop).next() } {
                self.exit(job);
            }
            self.end_epilogs();
            self.end_boots();
            if moved && self.is_multiple_of(TICK) {
                self.tick();
            }
            if moved && self.is_multiple_of(self.config.power.interval) {
                self.power_round();
            }
            if moved
                && self.config.preemption.mode.gang
                && self.is_multiple_of(self.config.scheduler.time_slice)
            {
                self.time_slice();
            }
        }
    }

    /// The next instant at which time alone ends a job or may let one start. Priority rounds,
    /// which go on for ever, are left out.
    pub fn next_event(&self) -> Option<Instant> {
        let exit = self
            .clock
            .exits
            .next()
            .map(|exit| exit.max(self.now + Duration(1)));
        let reserved = self.reservations.next_change(&self.config, self.now);
        let reserved = reserved.filter(|_| self.jobs.unfinished().next().is_some());
        let releases = self.clock.has_new_features && self.held_for_constraints().next().is_some();
        let moments = [
            exit,
            releases.then(|| self.next_multiple(self.now, TICK)),
            self.next_expiry(),
            self.next_eligibility_change(),
            sched::next_change(self),
            self.next_node_event(),
            self.configuring_due()
                .map(|due| self.next_multiple(due, TICK)),
            self.awaited_completions().map(|(_, over)| over).min(),
            self.next_time_slice(),
            reserved,
        ];
        moments.into_iter().flatten().min()
    }

    /// The next priority round, if it can change anything.
    pub fn next_priority_round(&self) -> Option<Instant> {
        let has_work = self.config.accounting.database || self.jobs.unfinished().next().is_some();
        let matters = has_work && self.config.rounds_matter();
        matters.then(|| self.next_multiple(self.now, in_ticks(self.config.priority.calc_period)))
    }

    /// The first multiple of `period` that is still to come, and not before `moment`.
    fn next_multiple(&self, moment: Instant, period: Duration) -> Instant {
        round_up(moment.max(self.now + Duration(1)), period)
    }

    fn is_multiple_of(&self, period: Duration) -> bool {
        round_up(self.now, period) == self.now
    }

    fn next_expiry(&self) -> Option<Instant> {
        let watched = self.limits().can_end_jobs() && self.jobs.started().len() > 0;
        let expiry = if watched {
            Some(self.now)
        } else {
            self.clock.expiries.next()
        };
        expiry.map(|expiry| self.next_multiple(expiry, TICK))
    }

    fn eligibility_period(&self) -> Option<Duration> {
        self.clock
            .hurried
            .then_some(TICK)
            .or(self.config.scheduler.interval.map(in_ticks))
    }

    /// The next tick that has anything to do.
    fn next_tick(&self) -> Option<Instant> {
        let clock = &self.clock;
        let checks = [
            (clock.repair_due || clock.hurried || clock.has_new_features)
                .then_some((self.now, TICK)),
            clock.reservations_due.zip(Some(TICK)),
            self.configuring_due().zip(Some(TICK)),
            clock.weeding_due.zip(Some(self.jobs.purge.period())),
            clock.eligibility_due.zip(self.eligibility_period()),
        ];
        let checks = checks.map(|check| check.map(|(due, period)| self.next_multiple(due, period)));
        checks
            .into_iter()
            .chain([self.next_expiry(), self.next_priority_round()])
            .flatten()
            .min()
    }

    /// Notes a change that the periodic checks must look at.
    pub(super) fn touch(&mut self) {
        self.clock.weeding_due = Some(self.now);
        self.clock.eligibility_due = Some(self.now);
        self.clock.reservations_due = self.reservations.iter().next().map(|_| self.now);
    }

    fn check_reservations(&mut self) {
        let before = Vec::from_iter(self.reservations.iter().map(|own| own.nodes.clone()));
        let (reservations, site) = self.reservations_mut();
        for gone in reservations.check(site) {
            self.forget_reservation(&gone);
        }
        self.touch();
        // A `REPLACE` reservation that has moved to a node in use moves again.
        let has_moved = self.reservations.iter().map(|own| &own.nodes).ne(&before);
        self.clock.reservations_due = match has_moved {
            true => Some(self.now + Duration(1)),
            false => self.reservations.next_change(&self.config, self.now),
        };
    }

    fn tick(&mut self) {
        self.repair_reservations();
        self.finish_configuring();
        self.release_for_new_features();
        self.end_overdue_jobs();
        let is_due = |due: Option<Instant>, now| due.is_some_and(|due| due <= now);
        if is_due(self.clock.reservations_due, self.now) {
            self.check_reservations();
        }
        if self.is_multiple_of(self.jobs.purge.period()) && is_due(self.clock.weeding_due, self.now)
        {
            self.clock.weeding_due = self.next_eligibility_change();
            self.weed_pending();
        }
        if self
            .eligibility_period()
            .is_some_and(|period| self.is_multiple_of(period))
            && is_due(self.clock.eligibility_due, self.now)
        {
            self.clock.eligibility_due = self.next_eligibility_change();
            self.note_eligible_times();
        }
        self.clock.hurried = false;
        self.finish_all_completing();
        if self.is_multiple_of(in_ticks(self.config.priority.calc_period))
            && self.config.rounds_matter()
        {
            priority::round(&mut self.accounting, &self.config, &mut self.jobs, self.now);
        }
    }

    fn held_for_constraints(&self) -> impl Iterator<Item = JobId> {
        let is_held = |job: &&Job| job.reason == Reason::BadConstraints && job.priority.value == 0;
        self.jobs.pending().filter(is_held).map(|job| job.id)
    }

    fn release_for_new_features(&mut self) {
        if !core::mem::take(&mut self.clock.has_new_features) {
            return;
        }
        for id in self.held_for_constraints().collect::<Vec<_>>() {
            self.jobs[id].reason.set(Reason::None);
            self.prioritise(id);
            self.touch();
        }
    }

    /// Call it whenever a job's state, end or suspension has changed.
    pub(super) fn set_timers(&mut self, id: JobId) {
        let job = &self.jobs[id];
        let running = job.state() == JobState::Running && !job.is_configuring();
        // The script runs in the first part of a heterogeneous job, and its exit ends all parts.
        let run_time = job
            .spec
            .body
            .run_time
            .filter(|_| running && !job.is_follower());
        let exit = run_time
            .map(|run_time| self.now + (run_time - job.run_time(self.now)).max(Duration::ZERO));
        let expiry =
            job.times
                .end
                .filter(|_| running)
                .and_then(|end| match job.preemption.preempted_at {
                    Some(_) => Some(end),
                    None => job
                        .spec
                        .time_limit?
                        .finite()
                        .map(|_| end + self.overtime(job)),
                });
        self.clock.exits.set(id, exit);
        self.clock.expiries.set(id, expiry);
    }

    fn overtime(&self, job: &Job) -> Duration {
        let own = self.config.partition(job.partition).over_time_limit;
        own.unwrap_or(self.config.jobs.over_time_limit).or_year()
    }

    fn exit(&mut self, leader: JobId) {
        let had_freed = self.nodes_freed;
        let exit_code = self.jobs[leader].spec.body.exit_code % 256;
        let job = &self.jobs[leader];
        let requeues = job.preemption.in_grace
            && job.spec.may_requeue
            && self.preempt_action(leader) == PreemptAction::Requeue;
        for id in job.parts() {
            let job = &self.jobs[id];
            if requeues && job.state().holds_nodes() {
                self.jobs[id].preemption.in_grace = false;
                self.send_back(id);
                continue;
            }
            if exit_code > 0 && job.spec.options.expedite && job.state().holds_nodes() {
                // Only a failed epilog would show that the node was to blame.
                self.send_back(id);
                let job = &mut self.jobs[id];
                job.reason
                    .set_with_detail(Reason::JobHeldUser, "job requeued in held state");
                job.priority.value = 0;
                job.while_pending(|pending| pending.requeue_hold = true);
                continue;
            }
            let late = job
                .times
                .end
                .is_some_and(|end| end + self.overtime(job) < self.now);
            let (state, reason) = match exit_code {
                _ if !job.state().holds_nodes() => continue,
                _ if job.preemption.in_grace => (JobState::Preempted, Reason::None),
                1.. => (JobState::Failed, Reason::NonZeroExitCode),
                0 if late => (JobState::Timeout, Reason::TimeLimit),
                0 => (JobState::Completed, Reason::None),
            };
            self.jobs[id].history.exit_code = exit_code;
            self.jobs[id].reason.set(reason);
            self.end(id, state);
        }
        // Nodes with nothing left to kill send no word of an epilog, so the pass is not at once.
        (self.nodes_freed, self.pass_wanted) = (had_freed, true);
        self.finish_all_completing();
    }

    /// Jobs are looked at in turn: the usage of one that ends can use up a limit for the next.
    fn end_overdue_jobs(&mut self) {
        let expired: BTreeSet<JobId> = self.clock.expiries.due(self.now).collect();
        let watches_all = self.limits().can_end_jobs() || self.reservations.iter().next().is_some();
        let mut watched: Vec<&Job> = if watches_all {
            self.jobs.started().collect()
        } else {
            expired.iter().map(|id| &self.jobs[*id]).collect()
        };
        watched.arrange_by_key(|job| job.rank);
        let watched: Vec<JobId> = watched.into_iter().map(|job| job.id).collect();
        for id in watched {
            let job = &self.jobs[id];
            if job.state() != JobState::Running || job.is_configuring() {
                continue;
            }
            if job.preemption.preempted_at.is_some() {
                if expired.contains(&id) {
                    self.evict(id, self.preempt_action(id));
                }
            } else if expired.contains(&id)
                || self.reservations.has_outlived(&self.config, job, self.now)
                || self.limits().is_spent(job, self.now)
            {
                self.jobs[id].reason.set(Reason::TimeLimit);
                self.end(id, JobState::Timeout);
            }
        }
    }
}

#[cfg(test)]
impl Controller {
    /// The plain way to let time pass: every check runs at every tick.
    pub(super) fn advance_tick_by_tick(&mut self, target: Instant) {
        while self.now < target {
            self.touch();
            self.advance_to(self.next_multiple(self.now, TICK).min(target));
        }
    }
}
