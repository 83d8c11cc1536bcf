//! A waiting job as the next passes will see it, and the jobs behind its wait.

use alloc::format;
use alloc::vec::Vec;

use super::chain::{self, Chain};
use super::diagnosis::{self, PartitionDiagnosis, diagnose};
use super::sentences::{Cause, Scene};
use super::{order, past};
use crate::controller::sched::{Pass, PassKind};
use crate::controller::{Controller, EventKind};
use crate::model::ids::{JobId, JobLabel};
use crate::model::job::Job;
use crate::model::time::Instant;
use crate::playback::{History, PassCall, Simulation};

pub struct Inquiry {
    pub label: JobLabel,
    /// After the next passes, or before the first of them that acts on the job.
    pub controller: Controller,
    /// The coming pass that starts the job. The one under way counts as a main pass.
    pub starter: Option<PassCall>,
    /// The starter is the pass that is under way, which is of this kind.
    pub under_way: Option<PassKind>,
    /// The start that Slurm shows for it at the moment of the question.
    pub expected: Option<Instant>,
    pub routes: Vec<PartitionDiagnosis>,
    /// The jobs in its way that have not started yet, but do in those passes.
    pub premise: Option<Cause>,
    /// How a job that came later got in front.
    pub queue_jumping: Option<Cause>,
    pub chain: Chain,
}

impl Inquiry {
    pub fn new(history: &mut History, asked: &Simulation, label: JobLabel) -> Self {
        let (controller, starter, passes) = look_ahead(asked, label);
        let job = controller
            .jobs
            .find(label)
            .filter(|_| starter != Some(PassCall::Main));
        let routes = job.map_or(Vec::new(), |job| {
            diagnose(&controller, job, starter.is_none())
        });
        let starts_at_once = starter.is_some() && passes.is_empty();
        let (mut premise, mut queue_jumping, mut chain) = (None, None, Chain::default());
        if let Some((job, route)) = job.zip(routes.first()) {
            let scene = Scene::of(&controller, job);
            premise = started_first(route, asked, &passes, &controller, &scene);
            chain = Chain::new(&controller, job, route);
            let is_later = |other: &&Job| order::came_later(other, job);
            let running = chain::in_the_way(route, &controller)
                .into_iter()
                .filter(|other| other.state().holds_nodes());
            let latest = running.filter(is_later).max_by_key(|other| other.times.end);
            let overtaking = latest.and_then(|other| {
                let mut coming = passes.into_iter();
                let coming = coming.find_map(|pass| order::overtaking(pass, other, job, scene.now));
                coming.or_else(|| {
                    let pass = past::starting_pass(history, &asked.controller, other)?;
                    order::overtaking(pass, other, job, scene.now)
                })
            });
            let ahead = chain::ahead(route, &controller).filter(is_later);
            queue_jumping = overtaking
                .or_else(|| order::precedence(&controller, ahead?, job))
                .filter(|_| !route.is_closed());
        }
        Self {
            expected: asked
                .controller
                .jobs
                .find(label)
                .and_then(|job| job.times.start),
            label,
            controller,
            starter,
            under_way: asked.pass().filter(|_| starts_at_once).and_then(Pass::kind),
            routes,
            premise,
            queue_jumping,
            chain,
        }
    }

    /// Without the chain, for one of many jobs that share the passes ahead. `then`, `starter` and
    /// `passes` are as [`look_ahead`] gives them.
    pub fn among_many(
        asked: &Simulation,
        label: JobLabel,
        (then, starter, passes): (&Controller, Option<PassCall>, &[Simulation]),
        asks_backfill: bool,
    ) -> Self {
        let job = (then.jobs.find(label)).filter(|_| starter != Some(PassCall::Main));
        let routes = job.map_or(Vec::new(), |job| {
            diagnose(then, job, asks_backfill && starter.is_none())
        });
        let premise = job.zip(routes.first()).and_then(|(job, route)| {
            started_first(route, asked, passes, then, &Scene::of(then, job))
        });
        Self {
            label,
            controller: then.clone(),
            starter,
            under_way: None,
            expected: None,
            routes,
            premise,
            queue_jumping: None,
            chain: Chain::default(),
        }
    }

    /// No passing of time can help the job.
    pub fn is_closed(&self) -> bool {
        diagnosis::are_closed(&self.routes)
    }

    /// The causes that lie with other jobs, and belong in the summary.
    pub fn further_causes(&self) -> impl Iterator<Item = &Cause> {
        self.queue_jumping.iter().chain(&self.chain.dead_end)
    }
}

/// `passes` are those after the one under way, as they began.
fn started_first(
    route: &PartitionDiagnosis,
    asked: &Simulation,
    passes: &[Simulation],
    then: &Controller,
    scene: &Scene,
) -> Option<Cause> {
    let in_the_way = chain::in_the_way(route, then).into_iter().map(|job| job.id);
    // The details also name the jobs on nodes that this one could do without.
    let on_nodes = route.survey.groups.iter().flat_map(|group| group.jobs());
    let named: Vec<JobId> = in_the_way
        .chain(on_nodes.filter(|_| !route.is_closed()))
        .collect();
    let first = asked.controller.events.count();
    let (places, jobs): (Vec<usize>, Vec<JobId>) = (first..)
        .zip(then.events.since(first))
        .filter(|(_, event)| matches!(event.kind, EventKind::Started { .. }))
        .map(|(place, event)| (place, event.job))
        .filter(|(_, job)| named.contains(job))
        .unzip();
    let pass_of = |place| passes.partition_point(|pass| pass.controller.events.count() <= place);
    let starter = match (pass_of(*places.first()?), pass_of(*places.last()?)) {
        (0, 0) => "this pass",
        (1, 1) => "the next main pass",
        (2, 2) => "the next backfill pass",
        _ => "the next passes",
    };
    let clause = format!("{starter} will start {} first", scene.name_jobs(&jobs));
    Some(
        Cause::new(clause)
            .rule("priority#the-order-of-the-queue")
            .named_jobs(jobs),
    )
}

/// Plays the passes that are out of date, so that reasons and plans are fresh. Also gives each of
/// them as it began.
fn look_ahead(
    asked: &Simulation,
    label: JobLabel,
) -> (Controller, Option<PassCall>, Vec<Simulation>) {
    let (mut simulation, mut controller) = (asked.clone(), asked.controller.clone());
    let job = controller.jobs.find(label);
    let parts: Vec<JobId> = job.into_iter().flat_map(Job::parts).collect();
    let mut passes = Vec::new();
    for call in [None, Some(PassCall::Main), Some(PassCall::Backfill)] {
        if call == Some(PassCall::Main) && simulation.cadence.is_at_rest(&simulation.controller) {
            break;
        }
        if let Some(call) = call {
            simulation.begin_pass(call);
            passes.push(simulation.clone());
        }
        simulation.finish_pass();
        let events = &simulation.controller.events;
        let mut news = events.since(controller.events.count());
        let is_taken_back = parts.len() > 1 && news.any(|event| parts.contains(&event.job));
        match simulation.controller.jobs.find(label) {
            Some(job) if job.state().holds_nodes() => {
                return (controller, call.or(Some(PassCall::Main)), passes);
            }
            Some(job) if job.is_pending() && (call.is_none() || !is_taken_back) => {
                controller = simulation.controller.clone()
            }
            _ => break,
        }
    }
    (controller, None, passes)
}
