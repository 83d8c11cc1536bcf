//! How far a job gets through the scheduler's checks, by Slurm's word and by the replay.

use crate::controller::Controller;
use crate::controller::sched::{Pass, PassKind};
use crate::explain::inquiry::Inquiry;
use crate::model::assumption::Fact::{Anything, Associations, Qos, Settings};
use crate::model::ids::JobId;
use crate::model::job::{Job, JobState};
use crate::model::reason::Reason;
use crate::model::scenario::StartJob;
use crate::model::time::Duration;
use crate::model::trace::Trace;
use crate::playback::Player;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitStage {
    /// A hold, a dependency, a begin time or an array's throttle.
    Own,
    Partition,
    Limit,
    Licences,
    Reservation,
    Nodes,
    /// The nodes would take it, but for the jobs ahead.
    Queue,
    /// Nothing is in its way.
    Start,
    /// A reason that the model never gives.
    Other,
}

impl WaitStage {
    fn of(reason: &Reason) -> Self {
        use Reason::*;
        match reason {
            None => Self::Start,
            Priority => Self::Queue,
            Resources | ReqNodeNotAvail | BadConstraints | NodeDown | MaxPoweredUpNodes => {
                Self::Nodes
            }
            Licenses => Self::Licences,
            Reservation | ReservationDeleted | ReservationInvalid => Self::Reservation,
            Dependency
            | DependencyNeverSatisfied
            | BeginTime
            | JobArrayTaskLimit
            | JobHeldAdmin
            | JobHeldUser => Self::Own,
            PartitionConfig | PartitionDown | PartitionInactive | PartitionNodeLimit
            | PartitionTimeLimit | MaxMemPerLimit | AccountNotAllowed | QOSNotAllowed => {
                Self::Partition
            }
            QOSUsageThreshold | InvalidAccount | InvalidQOS | Limit(_) => Self::Limit,
            TimeLimit | DeadLine | NonZeroExitCode => Self::Other,
        }
    }

    pub fn said(text: &str) -> Self {
        match Reason::read(text).0 {
            Reason::None if text != "None" => Self::Other,
            reason => Self::of(&reason),
        }
    }

    pub fn found(inquiry: &Inquiry, as_asked: &Job) -> Self {
        let job = inquiry
            .controller
            .jobs
            .find(inquiry.label)
            .unwrap_or(as_asked);
        if inquiry.starter.is_some() {
            return Self::Start;
        }
        match Self::of(&alone(&inquiry.controller, job.id)) {
            Self::Start => Self::Queue,
            stage => stage,
        }
    }
}

/// The reason that the job would get at the head of the queue. `None` if it would start there.
pub fn alone(controller: &Controller, id: JobId) -> Reason {
    let mut clone = controller.clone();
    let Some(job) = controller.jobs.get(id).filter(|job| job.is_pending()) else {
        return Reason::None;
    };
    if job.priority.value != 0 && !job.reason.needs_intervention() {
        clone.jobs[id].reason.set(Reason::None);
    }
    Pass::probe(&mut clone, PassKind::Main, id, &mut Trace::off()).finish(&mut clone);
    let job = clone.jobs.get(id).filter(|job| job.is_pending());
    job.map_or(Reason::None, |job| job.reason.code())
}

/// Whether the replay can be squared with the reason that Slurm gave.
pub fn accounts_for(said: &str, player: &Player, inquiry: &Inquiry, job: &Job) -> bool {
    let (reason, found) = (Reason::read(said).0, WaitStage::found(inquiry, job));
    let is_reproduced = || {
        [player.controller(), &inquiry.controller]
            .into_iter()
            .any(|then| alone(then, job.id) == reason)
    };
    match (WaitStage::said(said), found) {
        (WaitStage::Other, _) => false,
        // Without the settings' date the clock is a guess, and the begin time may have passed.
        (WaitStage::Start, WaitStage::Own) if player.scenario.assumes(Settings) => {
            alone(player.controller(), job.id) != Reason::BeginTime
        }
        (WaitStage::Start, _) => true,
        // A reason stands until a pass comes to the job again.
        (_, WaitStage::Start) => is_reproduced() || may_be_stale(player, job),
        // The main pass tries no job behind the first that must wait.
        (WaitStage::Queue, WaitStage::Limit) => {
            !alone(player.controller(), job.id).needs_intervention()
        }
        (
            WaitStage::Queue,
            WaitStage::Nodes | WaitStage::Queue | WaitStage::Licences | WaitStage::Reservation,
        ) => true,
        (WaitStage::Nodes, WaitStage::Nodes | WaitStage::Queue)
            if reason != Reason::BadConstraints =>
        {
            true
        }
        _ => is_reproduced() || may_be_stale(player, job),
    }
}

/// A job has come or gone so lately that no pass need have followed, and all else is shown.
fn may_be_stale(player: &Player, job: &Job) -> bool {
    let (scenario, controller) = (&player.scenario, player.controller());
    let (config, now) = (&controller.config, controller.now);
    let round = config
        .scheduler
        .interval
        .max(config.scheduler.backfill.interval);
    let since = now - round.unwrap_or(Duration::MINUTE);
    let has_just_ended = |other: &StartJob| {
        JobState::named(&other.state).is_finished() && other.end.is_some_and(|end| end >= since)
    };
    let is_whole = ![Anything, Settings, Qos, Associations]
        .into_iter()
        .any(|fact| scenario.assumes(fact));
    let has_just_come = job
        .times
        .submitted
        .max(job.times.eligible.unwrap_or(job.times.submitted).min(now))
        >= since;
    // A job that is pasted alone says nothing of the queue.
    is_whole
        && scenario.start.jobs.len() > 1
        && (has_just_come || scenario.start.jobs.iter().any(has_just_ended))
}
