//! Whether a pending job is considered at all: holds, dependencies, throttles and times.
//!
//! Acts on `--begin`, `--deadline`, `--kill-on-invalid-dep` and `kill_invalid_depend`.

use alloc::vec::Vec;

use super::Controller;
use super::partitions::starts_jobs;
use crate::model::ids::JobId;
use crate::model::job::{DependencyState, Job, JobState};
use crate::model::obstacle::life::LifeObstacle;
use crate::model::reason::Reason;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::{Note, Trace};
use crate::policy::{dependency, limits};

impl Controller {
    /// Before a queue is built: gives tasks the records that they need, and starts the age of jobs.
    pub fn prepare_queue(&mut self) {
        self.split_for_corresponding_dependencies();
        let ageless = self
            .jobs
            .unvetted()
            .filter(|job| job.times.accruing_since.is_none());
        let mut accruing = limits::Accruing::default();
        for id in ageless.map(|job| job.id).collect::<Vec<_>>() {
            match accruing.admit(self.limits(), &self.jobs[id], self.now) {
                Some(limits::Accrual::Since(since)) => {
                    self.jobs[id].times.accruing_since = Some(since)
                }
                Some(limits::Accrual::Tasks(tasks)) => {
                    for _ in 0..tasks {
                        let task = self.split_next_task(id);
                        self.jobs[task].times.accruing_since = Some(self.now);
                    }
                }
                None => {}
            }
        }
    }

    /// Whether a pending job may enter a pass's queue: not completing or held, and past its
    /// dependencies, throttle, begin time and reservation's start. Sets its reason if not.
    pub fn is_eligible(&mut self, id: JobId, trace: &mut Trace) -> bool {
        if self.jobs[id].completing {
            trace.note(|| Note::Blocked(LifeObstacle::Completing.into()));
            return false;
        }
        if self.jobs[id].priority.value == 0 {
            self.is_independent(id, &mut Trace::off());
            if !self.jobs[id].reason.explains_hold() {
                self.jobs[id].reason.set(Reason::JobHeldAdmin);
            }
            trace.note(|| Note::Blocked(LifeObstacle::Held(self.jobs[id].reason.code()).into()));
            return false;
        }
        let independent = self.is_independent(id, trace);
        if matches!(
            *self.jobs[id].reason,
            Reason::JobHeldAdmin | Reason::JobHeldUser
        ) {
            self.jobs[id].reason.set(Reason::Dependency);
        }
        independent
    }

    /// As `is_eligible`, but a priority of zero alone doesn't count.
    pub fn is_independent(&mut self, id: JobId, trace: &mut Trace) -> bool {
        let job = &self.jobs[id];
        if self.stays_vetted(job) {
            return true;
        }
        if job.reason.needs_intervention() {
            trace.note(|| {
                Note::Blocked(match *job.reason {
                    Reason::DependencyNeverSatisfied => failed_dependency(job).into(),
                    _ => LifeObstacle::Held(job.reason.code()).into(),
                })
            });
            return false;
        }
        if !self.is_past_dependencies(id, trace) || !self.array_may_start(id, trace) {
            return false;
        }
        let job = &self.jobs[id];
        if let Some(begin) = job.times.eligible.filter(|begin| *begin > self.now) {
            let obstacle = if job.times.delayed {
                LifeObstacle::RequeueDelay
            } else {
                LifeObstacle::BeginTime
            };
            trace.note(|| Note::Blocked(obstacle(begin).into()));
            self.jobs[id].reason.set(Reason::BeginTime);
            return false;
        }
        if !self.reservations.is_open(self.site(), job, trace) {
            self.jobs[id].reason.set(Reason::Reservation);
            return false;
        }
        if job.times.eligible.is_none() && job.priority.value != 0 {
            self.jobs[id].times.eligible = Some(self.now);
        } else if job.reason == Reason::BeginTime {
            self.jobs[id].reason.set(Reason::None);
        }
        true
    }

    fn is_past_dependencies(&mut self, id: JobId, trace: &mut Trace) -> bool {
        let progress = self.review_dependencies(id);
        let job = &self.jobs[id];
        match progress {
            DependencyState::Fulfilled if job.reason == Reason::Dependency => {
                self.jobs[id].reason.set(Reason::None)
            }
            DependencyState::Fulfilled => {}
            DependencyState::Failed => {
                trace.note(|| Note::Blocked(failed_dependency(job).into()));
                self.give_up_dependency(id);
            }
            DependencyState::Unfulfilled => {
                trace.note(|| Note::Blocked(self.open_dependency(job).into()));
                let eligible = job.times.eligible.filter(|begin| *begin >= self.now);
                // A write wakes the jobs that wait for this one.
                if eligible != job.times.eligible || !job.reason.is_just(&Reason::Dependency) {
                    let job = &mut self.jobs[id];
                    job.times.eligible = eligible;
                    job.reason.set(Reason::Dependency);
                }
            }
        }
        progress == DependencyState::Fulfilled
    }

    fn review_dependencies(&mut self, id: JobId) -> DependencyState {
        if self.jobs[id].spec.dependencies.terms.is_empty() {
            return DependencyState::Fulfilled;
        }
        let reviewed = dependency::review(&self.jobs, &self.jobs[id], self.now, &self.config.rules);
        let progress = dependency::verdict(&reviewed);
        if self.jobs[id].spec.dependencies != reviewed {
            self.jobs[id].spec.dependencies = reviewed;
        }
        if progress != DependencyState::Fulfilled && limits::loses_age(&self.config, &self.jobs[id])
        {
            limits::stop_accruing(&self.config, &mut self.jobs[id]);
        }
        progress
    }

    fn open_dependency(&self, job: &Job) -> LifeObstacle {
        let open = job
            .spec
            .dependencies
            .terms
            .iter()
            .filter(|term| term.progress == DependencyState::Unfulfilled);
        LifeObstacle::Dependency {
            open: open
                .map(|term| (*term, dependency::awaited(&self.jobs, job, term)))
                .collect(),
            any: job.spec.dependencies.any,
        }
    }

    fn give_up_dependency(&mut self, id: JobId) {
        self.jobs[id].reason.set(Reason::DependencyNeverSatisfied);
        let asked = self.jobs[id].spec.options.kill_on_invalid_dependency;
        if asked.unwrap_or(self.config.jobs.kill_invalid_depend) {
            self.end(id, JobState::Cancelled);
        }
    }

    /// Whether the job's array is under its throttle. Sets its reason if not.
    pub fn array_may_start(&mut self, id: JobId, trace: &mut Trace) -> bool {
        let reached = self.jobs[id].array.as_ref().and_then(|part| {
            let array = self.jobs.array(part.id)?;
            Some((
                part.id,
                array.throttle.filter(|limit| array.started >= *limit)?,
            ))
        });
        let Some((array, limit)) = reached else {
            return true;
        };
        trace.note(|| Note::Blocked(LifeObstacle::ArrayThrottle { array, limit }.into()));
        let job = &mut self.jobs[id];
        job.times.eligible = job.times.eligible.filter(|begin| *begin > self.now);
        job.reason.set(Reason::JobArrayTaskLimit);
        false
    }

    /// Ends a pending job that can no longer finish by its deadline.
    pub fn meets_deadline(&mut self, id: JobId, trace: &mut Trace) -> bool {
        let earliest = self.now;
        let missed = |(deadline, needs): &(Instant, Duration)| earliest + *needs > *deadline;
        let Some((deadline, needs)) = deadline_of(&self.jobs[id]).filter(missed) else {
            return true;
        };
        trace.note(|| {
            Note::Blocked(
                LifeObstacle::Deadline {
                    deadline,
                    earliest,
                    needs,
                }
                .into(),
            )
        });
        self.jobs[id].reason.set(Reason::DeadLine);
        self.end(id, JobState::Deadline);
        false
    }

    /// The periodic check that ends jobs which can never start.
    pub(super) fn weed_pending(&mut self) {
        let mut done = None;
        let may_be_doomed =
            |job: &&Job| job.spec.deadline.is_some() || !job.spec.dependencies.terms.is_empty();
        while let Some(job) = { self.jobs.unvetted_after(done).find(may_be_doomed) } {
            let id = job.id;
            done = Some(job.rank);
            if self.meets_deadline(id, &mut Trace::off())
                && self.jobs[id].reason != Reason::DependencyNeverSatisfied
                && self.review_dependencies(id) == DependencyState::Failed
            {
                self.give_up_dependency(id);
            }
        }
    }

    /// The periodic check that notes when a job became eligible, even if no pass reaches it.
    pub(super) fn note_eligible_times(&mut self) {
        let mut done = None;
        while let Some(job) = self.jobs.next_unvetted(done) {
            done = Some(job.rank);
            let (partition, request) = (self.config.partition(job.partition), &job.request);
            let misfits = |most| {
                most < partition.min_nodes
                    || partition
                        .max_nodes
                        .is_some_and(|max| request.min_nodes > max)
            };
            let is_plausible = job.times.eligible <= Some(self.now)
                && starts_jobs(partition)
                && job.spec.time_limit <= Some(partition.max_time)
                && !request.max_nodes.is_some_and(misfits);
            if is_plausible {
                self.is_independent(job.id, &mut Trace::off());
            }
        }
    }

    /// The next moment at which time alone changes what these checks say of any pending job.
    pub(super) fn next_eligibility_change(&self) -> Option<Instant> {
        let moments = self.jobs.unvetted().flat_map(|job| {
            let missed = deadline_of(job).map(|(deadline, needs)| deadline - needs + Duration(1));
            [
                job.times.eligible,
                missed,
                dependency::next_fulfilment(&self.jobs, job),
            ]
        });
        moments.flatten().filter(|moment| *moment > self.now).min()
    }
}

/// The job's deadline, and the least time that it needs before it.
fn deadline_of(job: &Job) -> Option<(Instant, Duration)> {
    Some((
        job.spec.deadline?,
        job.spec
            .time_min
            .or(job.spec.time_limit.and_then(TimeLimit::finite))?,
    ))
}

fn failed_dependency(job: &Job) -> LifeObstacle {
    let failed = job
        .spec
        .dependencies
        .terms
        .iter()
        .filter(|term| term.progress == DependencyState::Failed);
    LifeObstacle::DependencyFailed(failed.copied().collect())
}
