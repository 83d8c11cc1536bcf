//! What must stay the same for a job in another scenario to have the same trouble.

use alloc::string::String;
use alloc::vec::Vec;
use core::mem::discriminant;

use super::cause::WaitCause;
use super::passes::NextPasses;
use super::trials::{Trials, traced};
use super::waiting::{PassObstacles, WaitingJob};
use crate::explain::certainty::moment;
use crate::explain::refused;
use crate::model::command::Limit;
use crate::model::ids::JobLabel;
use crate::model::job::Job;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::pass::PassObstacle;
use crate::model::reason::Reason;
use crate::playback::{History, Player};

/// A waiting job's trouble, without its figures.
pub struct Wait {
    /// Slurm's as it stands, and once the next passes have run.
    reasons: [Reason; 2],
    /// Once they have run.
    pub cause: WaitCause,
    /// As things stand, so that jobs which are yet to start can't take the place of those that run.
    present_cause: Option<WaitCause>,
    is_closed: bool,
    /// The job that it depends on or is queued behind is there to be seen.
    has_leader: bool,
    /// What stops it as a whole or, if it fits, what each pass holds against it.
    obstacles: Vec<Obstacle>,
}

/// A setting that takes many jobs to reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ceiling {
    /// An option of `SchedulerParameters`, with its value.
    Depth(&'static str, u32),
    Limit(&'static str),
    Licences,
}

impl Wait {
    /// `None` unless the job waits. A paste is asked about before the passes that follow it.
    pub fn of(history: &mut History, player: &Player, label: JobLabel) -> Option<Self> {
        let pasted = moment::rewind(history, player);
        let player = pasted.as_ref().unwrap_or(player);
        let asked = (player.controller().jobs.find(label)).filter(|job| job.is_pending())?;
        let mut passes = NextPasses::new(&player.simulation);
        while passes.play(1000) {}
        let (held, mut trials) = (
            PassObstacles::new(passes.then()),
            Trials::new(passes.then()),
        );
        let waiting = WaitingJob::new(asked, &passes, &held, &mut trials);
        let then = passes.last_wait(label).0;
        let job = then.jobs.find(label)?;
        let best = waiting.trials.first().map(|best| &trials.all[*best]);
        let present =
            best.map(|best| traced(&mut player.controller().clone(), asked.id, best.partition));
        let obstacles = match best {
            Some(best) if best.fits => (held.against(job.id, best.partition).into_iter())
                .filter_map(|obstacle| Some(obstacle?.clone().into()))
                .collect(),
            Some(best) => Vec::from_iter(best.obstacle.clone()),
            None => Vec::new(),
        };
        let is_parent = |other: &Job| {
            job.spec
                .dependencies
                .terms
                .iter()
                .any(|term| term.job == other.id)
        };
        Some(Self {
            reasons: [asked, job].map(|job| (*job.reason).clone()),
            present_cause: present.map(|trial| trial.cause),
            cause: waiting.cause,
            is_closed: waiting.is_closed,
            has_leader: waiting.waits_for.is_some()
                || (!job.spec.dependencies.terms.is_empty() && then.jobs.all().any(is_parent)),
            obstacles,
        })
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let mut pairs = self.obstacles.iter().zip(&other.obstacles);
        self.reasons.contains(&other.reasons[1])
            && (&self.cause, &self.present_cause) == (&other.cause, &other.present_cause)
            && self.is_closed == other.is_closed
            && (other.has_leader || !self.has_leader)
            && self.obstacles.len() == other.obstacles.len()
            && pairs.all(|(one, other)| is_of_same_kind(one, other))
    }

    pub fn ceiling(&self) -> Option<Ceiling> {
        use Limit as L;
        match &self.cause {
            WaitCause::Depth { .. } => self.obstacles.iter().rev().find_map(|found| match found {
                Obstacle::Pass(PassObstacle::Capped { cap, value }) => {
                    Some(Ceiling::Depth(cap.setting(), *value))
                }
                _ => None,
            }),
            WaitCause::Limit(name) => matches!(
                name.limit,
                L::GrpJobs
                    | L::GrpTres
                    | L::GrpTresRunMins
                    | L::MaxJobsPerUser
                    | L::MaxJobsPerAccount
                    | L::MaxTresPerUser
                    | L::MaxTresPerAccount
                    | L::MaxTresRunMinsPerUser
                    | L::MaxTresRunMinsPerAccount
            )
            .then(|| Ceiling::Limit(name.limit.name())),
            WaitCause::Licence { .. } => Some(Ceiling::Licences),
            _ => None,
        }
    }
}

fn is_of_same_kind(one: &Obstacle, other: &Obstacle) -> bool {
    use Obstacle as O;
    match (one, other) {
        (O::Life(one), O::Life(other)) => discriminant(one) == discriminant(other),
        (O::Limit(one), O::Limit(other)) => discriminant(one) == discriminant(other),
        (O::Choice(one), O::Choice(other)) => discriminant(one) == discriminant(other),
        _ => one.is_of_same_check(other),
    }
}

/// The tests that a refused submission fails, with what it asked of each.
#[derive(PartialEq, Eq)]
pub struct Rejection(Vec<(String, Option<(String, u64)>)>);

impl Rejection {
    pub fn of(history: &mut History, beat: usize) -> Self {
        let (_, routes) = refused::answer(history, beat);
        let telling = routes.iter().take(1).flat_map(|route| {
            let on_nodes = route.survey.groups.first().map(|group| group.telling());
            route.causes.first().into_iter().chain(on_nodes)
        });
        let tests = telling.map(|cause| {
            let asked = (cause.amounts.as_ref()).map(|some| (some.unit.clone(), some.asked));
            (cause.condition.clone(), asked)
        });
        Self(tests.collect())
    }
}
