//! The lines of a scenario's `commands` section, read but not yet judged by the controller.

mod accounts;
mod command_option;
mod control;
mod options;
mod recorded;
mod report;
mod reservation;
mod step;
mod updated;

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

pub use accounts::*;
pub use command_option::*;
pub use control::*;
pub use options::*;
pub use recorded::*;
pub use report::*;
pub use reservation::*;
pub use step::JobStep;
pub use updated::OptionValue;

use super::ids::UserId;
use super::span::Span;
use super::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct Command {
    pub span: Span,
    pub user: UserId,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    Submit(Rc<Submission>),
    Cancel(Rc<Cancellation>),
    /// `scontrol hold` and its kin.
    Jobs(JobVerb, Vec<JobTarget>),
    UpdateJobs(Rc<JobUpdate>),
    UpdateNodes(Rc<NodeUpdate>),
    Partition(Rc<PartitionCommand>),
    Reservation(Rc<ReservationCommand>),
    Accounts(Rc<AccountCommand>),
    Reconfigure,
    Report(Rc<Report>),
    /// The program refuses its arguments without asking the controller, and prints this.
    Refused(String),
    Schedule,
    Backfill,
    Advance(Duration),
    /// Time passes and passes fire by themselves; without a duration, until nothing can change.
    Run(Option<Duration>),
}

impl Action {
    /// Whether a site's `job_submit.lua` may be called for it.
    pub fn reaches_site_script(&self) -> bool {
        matches!(self, Self::Submit(_) | Self::UpdateJobs(_) | Self::Jobs(..))
    }
}

/// The program that asks for a job. The controller treats the three alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Submitter {
    #[default]
    Sbatch,
    Srun,
    Salloc,
}

impl Submitter {
    pub const ALL: [Self; 3] = [Self::Sbatch, Self::Srun, Self::Salloc];

    pub fn name(self) -> &'static str {
        ["sbatch", "srun", "salloc"][self as usize]
    }

    /// What it prints before the controller's error.
    pub fn failure(self) -> &'static str {
        match self {
            Self::Sbatch => "Batch job submission failed: ",
            Self::Srun => "Unable to allocate resources: ",
            Self::Salloc => "Job submit/allocate failed: ",
        }
    }

    /// Errors that all three word alike, under this one's name.
    pub fn signed(self, errors: &str) -> String {
        errors.replace("sbatch: error: ", &[self.name(), ": error: "].concat())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Submission {
    pub program: Submitter,
    /// One for each part of a heterogeneous job.
    pub parts: Vec<Rc<JobOptions>>,
    pub body: JobBody,
    /// The `srun` lines of its script, if it has any.
    pub steps: Option<Rc<[JobStep]>>,
    /// Its script's text, where a site script may read it.
    pub script: Option<Rc<str>>,
    /// The `recorded` lines above it, by task.
    pub recorded: Option<Rc<[RecordedJob]>>,
}

/// What the job does once it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JobBody {
    /// `None` runs into its limit.
    pub run_time: Option<Duration>,
    pub exit_code: u32,
}

/// A time as typed, which may depend on when its command runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    FromNow(Duration),
    At(Instant),
    /// The next time that the clock shows this much past midnight.
    NextTimeOfDay(Duration),
    /// The next time that the calendar shows this date and time, whatever its year.
    NextDate(Instant),
    /// This long after the start of the present day: `today`, `tomorrow`.
    FromMidnight(Duration),
}

impl When {
    pub fn resolve(self, now: Instant) -> Instant {
        let midnight = now - Duration(now.0.rem_euclid(Duration::DAY.0));
        match self {
            Self::FromNow(delay) => now + delay,
            Self::At(moment) => moment,
            Self::NextDate(date) => {
                let year = now.civil().year();
                date.in_year(year.saturating_add((date.in_year(year) <= now).into()))
            }
            Self::NextTimeOfDay(time) if midnight + time <= now => midnight + time + Duration::DAY,
            Self::NextTimeOfDay(time) | Self::FromMidnight(time) => midnight + time,
        }
    }
}
