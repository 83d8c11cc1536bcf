//! How far each job's cause can be relied on. That is decided by the code behind its own answer.
//!
//! In a long queue, one job is asked about for all that have the same cause, the same reason from
//! Slurm and the same assumptions about them.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::cause::WaitCause;
use super::passes::NextPasses;
use super::trials::Trials;
use super::waiting::WaitingJob;
use crate::explain::certainty::{self, moment};
use crate::explain::evidence::Paste;
use crate::explain::inquiry::Inquiry;
use crate::explain::sentences::Scene;
use crate::explain::{glossary, partitions, summary};
use crate::model::assumption::ExtentKind;
use crate::model::job::Job;
use crate::model::sets::NodeSet;
use crate::playback::Player;
use crate::view::{Answer, Certainty, JobName, Subject};

/// Reads the scenario's paste, which takes a while for a long one.
pub type PasteReader<'a, 'p> = &'a dyn Fn() -> &'p Paste;

/// Jobs of one cause and one certainty.
pub struct Verdict {
    pub cause: WaitCause,
    pub certainty: Certainty,
    pub never: bool,
    /// The cause is the replay's, and not only Slurm's word.
    pub is_replayed: bool,
    /// Places among the waiting jobs.
    pub jobs: Vec<usize>,
    pub example: JobName,
    pub summary: String,
    pub next: Vec<String>,
}

/// The jobs that share a verdict.
pub fn alike(
    jobs: &[WaitingJob],
    player: &Player,
    passes: &NextPasses,
    trials: &Trials,
    is_short: bool,
) -> Vec<Vec<usize>> {
    let (scenario, asked) = (&player.scenario, player.controller());
    if is_short {
        return (0..jobs.len()).map(|place| [place].into()).collect();
    }
    let is_new = |job: &&Job| asked.jobs.get(job.id).is_none_or(Job::is_pending);
    let started = passes.then().jobs.started().filter(is_new);
    let taken = (started.filter_map(Job::allocation))
        .fold(NodeSet::default(), |all, one| &all | &one.nodes);
    let mut alike = BTreeMap::<_, Vec<usize>>::new();
    for (place, waiting) in jobs.iter().enumerate() {
        let job = &asked.jobs[waiting.id];
        let entry = moment::entry(scenario, job);
        let id = entry.map(|entry| entry.id.to_string()).unwrap_or_default();
        let assumed = (scenario.assumptions.iter())
            .filter(|one| one.fact.about() == ExtentKind::Jobs)
            .map(|one| one.extent.covers(&id));
        let mut failing = waiting
            .trials
            .iter()
            .take(1)
            .flat_map(|best| &trials.all[*best].nodes.failing);
        let rests_on_passes = failing.any(|some| !some.is_lasting() && some.nodes.overlaps(&taken));
        let is_on_nodes = matches!(
            waiting.cause,
            WaitCause::Nodes(..)
                | WaitCause::Behind(_)
                | WaitCause::Depth { .. }
                | WaitCause::NextPass
        );
        let doubts = (!scenario.assumptions.is_empty() || entry.is_some()).then(|| {
            (
                entry.map(|entry| (&entry.reason, entry.is_guessed)),
                Vec::from_iter(assumed),
                is_on_nodes.then_some((
                    &job.spec.partitions,
                    job.request.gres.is_empty(),
                    job.request.min_nodes > 1,
                )),
                rests_on_passes,
            )
        });
        alike
            .entry((&waiting.cause, waiting.is_closed, doubts))
            .or_default()
            .push(place);
    }
    alike.into_values().collect()
}

impl Verdict {
    /// `is_pasted`: the moment is that of a paste, which shows Slurm's own reasons.
    pub fn new(
        (places, jobs): (Vec<usize>, &[WaitingJob]),
        (player, is_pasted): (&Player, bool),
        passes: &NextPasses,
        paste: PasteReader,
        is_short: bool,
    ) -> Self {
        let asked = player.controller();
        // The last has the most jobs ahead, and so the most that may be assumed of those.
        let members = places.iter().map(|place| &jobs[*place]);
        let last = members.min_by_key(|job| asked.jobs[job.id].priority.value);
        let waiting = last.unwrap_or(&jobs[0]);
        let (job, label) = (&asked.jobs[waiting.id], waiting.label);
        let (then, starter) = passes.last_wait(label);
        let ahead = (then, starter, passes.begun.as_slice());
        let inquiry = Inquiry::among_many(&player.simulation, label, ahead, is_short);
        let scene = Scene::of(then, then.jobs.find(label).unwrap_or(job));
        let mut answer = Answer {
            summary: match starter {
                Some(_) => "Nothing stands in its way.".into(),
                None => partitions::summary(&inquiry.routes, &scene),
            },
            never: waiting.is_closed,
            ..Answer::default()
        };
        let entry = moment::entry(&player.scenario, job).filter(|_| is_pasted);
        let said = entry.map(moment::reason);
        let is_replayed =
            certainty::of_waiting(player, &inquiry, job, said.as_deref(), &mut answer);
        if is_pasted && answer.certainty != Certainty::Known && (is_short || !is_replayed) {
            let told = paste().answer(&Subject::Job(label.to_string()));
            if let Some(told) = told.filter(|told| told.outweighs(&answer, false)) {
                answer = Answer {
                    next: answer.next,
                    ..told.answer
                };
            }
        }
        // A command for one job or user gives way to that for all.
        let own = [
            job.array
                .as_ref()
                .map_or(job.id, |array| array.id)
                .to_string(),
            scene.user.into(),
        ];
        for command in &mut answer.next {
            if command
                .split([' ', '_', '+', '='])
                .any(|word| own.iter().any(|name| name == word))
            {
                *command = glossary::command("jobs", &Default::default());
            }
        }
        let cause = match is_replayed {
            true => waiting.cause.clone(),
            false => {
                let reason = said.unwrap_or_else(|| job.reason_text());
                WaitCause::reported(&reason, job.partition_names(&asked.config))
            }
        };
        Self {
            is_replayed,
            ..Self::of_answer(cause, places, label.to_string(), answer)
        }
    }

    pub fn of_answer(
        cause: WaitCause,
        jobs: Vec<usize>,
        example: JobName,
        mut answer: Answer,
    ) -> Self {
        summary::settle(&mut answer);
        Self {
            cause,
            certainty: answer.certainty,
            never: answer.never,
            is_replayed: false,
            jobs,
            example,
            summary: answer.summary,
            next: answer.next,
        }
    }
}
