//! The answer for a job that waits.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::diagnosis::{Route, diagnose};
use super::sentences::{Cause, Scene};
use super::{outlook, words};
use crate::controller::{Controller, EventKind};
use crate::model::ids::{JobId, JobLabel};
use crate::model::job::Job;
use crate::model::trace::Trace;
use crate::playback::{Fate, Forecast, PassCall, Player, Simulation};
use crate::view::{Answer, Blocker, Finding};

const LONGEST_CHAIN: usize = 4;
/// The outlook looks this many nodes times ticks ahead. The search for fixes looks further.
const GLANCE: usize = 100_000;

pub fn answer(player: &Player, label: JobLabel) -> Answer {
    let asked = player.controller();
    let inquiry = Inquiry::new(&player.simulation, label);
    let (Some(job), Some(job_as_asked)) =
        (inquiry.controller.jobs.find(label), asked.jobs.find(label))
    else {
        return Answer::default();
    };
    let scene = Scene::of(&inquiry.controller, job);
    let mut answer = Answer {
        question: format!("Why does job {label} wait?"),
        reason: job_as_asked.reason_text(),
        chain: inquiry.chain(job, asked.events.count()),
        ..lay_out(&inquiry.routes, &scene)
    };
    if inquiry.starter == Some(PassCall::Main) {
        answer.summary = unopposed(job_as_asked, player.simulation.pass().is_some());
    }
    let budget = GLANCE / asked.config.nodes.len().max(1);
    let mut forecast = Forecast::new(at_end_of_pass(&player.simulation).controller);
    let is_cheap = inquiry.starter.is_some() || asked.jobs.pending().len() * 2 < budget;
    let fate = if is_cheap {
        forecast.follow(label, None, budget as u32)
    } else {
        Fate::Unknown
    };
    outlook::foretell(&mut answer, &scene, &forecast, label, fate);
    answer
}

/// The summary, funnel and blockers of a job's routes.
pub fn lay_out(routes: &[Route], scene: &Scene) -> Answer {
    let mut blockers = Vec::new();
    for route in routes {
        let findings = route
            .causes
            .iter()
            .map(|cause| cause.finding(scene))
            .collect();
        blockers.extend((!route.causes.is_empty()).then(|| Blocker {
            findings,
            ..Blocker::default()
        }));
        blockers.extend(route.survey.groups.iter().map(|group| group.blocker(scene)));
    }
    Answer {
        summary: summary(routes, scene),
        never: !routes.is_empty() && routes.iter().all(Route::is_closed),
        funnel: routes
            .first()
            .map(|route| route.survey.funnel.clone())
            .unwrap_or_default(),
        blockers,
        ..Answer::default()
    }
}

pub fn summary(routes: &[Route], scene: &Scene) -> String {
    let differ = routes
        .iter()
        .any(|route| route.summary != routes[0].summary);
    let told = routes.iter().take(if differ { 3 } else { 1 }).map(|route| {
        match route.partition.filter(|_| differ) {
            Some(id) => format!(
                "Partition {}: {}",
                scene.config.partition(id).name,
                route.summary
            ),
            None => route.summary.clone(),
        }
    });
    told.collect::<Vec<_>>().join(" ")
}

fn unopposed(job: &Job, is_in_pass: bool) -> String {
    match job.reason {
        _ if is_in_pass => "It only waits for a turn: nothing else stands in its way.".into(),
        crate::model::reason::Reason::None => "Slurm starts jobs only in passes, and none has tried this one yet. Nothing else stands in its way.".into(),
        _ => format!("The reason {} is left over from an earlier pass. Nothing stands in its way any more.", job.reason),
    }
}

pub fn at_end_of_pass(simulation: &Simulation) -> Simulation {
    let mut simulation = simulation.clone();
    while simulation.pass().is_some() {
        simulation.resume(&mut Trace::off());
    }
    simulation
}

/// A waiting job as the next passes will see it.
pub struct Inquiry {
    /// After those passes, or before the one that takes the job out of the queue.
    pub controller: Controller,
    /// The coming pass that starts the job. The one under way counts as a main pass.
    pub starter: Option<PassCall>,
    pub routes: Vec<Route>,
}

impl Inquiry {
    pub fn new(asked: &Simulation, label: JobLabel) -> Self {
        let (mut simulation, mut controller) = (at_end_of_pass(asked), asked.controller.clone());
        let is_at_rest = simulation.cadence.is_at_rest(&simulation.controller);
        let coming = [PassCall::Main, PassCall::Backfill]
            .into_iter()
            .filter(|_| !is_at_rest);
        let mut starter = None;
        for call in [None].into_iter().chain(coming.map(Some)) {
            if let Some(call) = call {
                simulation.begin_pass(call);
                simulation = at_end_of_pass(&simulation);
            }
            match simulation.controller.jobs.find(label) {
                Some(job) if job.is_pending() => controller = simulation.controller.clone(),
                job => {
                    starter = job
                        .filter(|job| job.state.holds_nodes())
                        .map(|_| call.unwrap_or(PassCall::Main));
                    break;
                }
            }
        }
        let job = controller
            .jobs
            .find(label)
            .filter(|_| starter != Some(PassCall::Main));
        let backfilled = starter.is_none() && controller.config.scheduler.backfill_enabled;
        let routes = job
            .map(|job| diagnose(&controller, job, backfilled))
            .unwrap_or_default();
        Self {
            controller,
            starter,
            routes,
        }
    }

    /// From the job through those that it waits behind, to the running jobs at the root.
    fn chain(&self, job: &Job, first_event: usize) -> Vec<Finding> {
        let controller = &self.controller;
        let scene = Scene::of(controller, job);
        let Some(mut route) = self.routes.first().cloned() else {
            return Vec::new();
        };
        let mut links: Vec<Cause> = self
            .started_first(first_event, &scene)
            .into_iter()
            .chain(route.passed_over.clone())
            .collect();
        let mut seen = Vec::from([job.id]);
        loop {
            let in_the_way = in_the_way(&route, controller);
            let next = in_the_way
                .iter()
                .find(|job| job.is_pending() && !seen.contains(&job.id));
            let Some(next) = next.filter(|_| seen.len() <= LONGEST_CHAIN) else {
                links.extend(roots(&in_the_way, &scene));
                break;
            };
            seen.push(next.id);
            let routes = diagnose(
                controller,
                next,
                controller.config.scheduler.backfill_enabled,
            );
            links.push(link(next, &routes, &Scene::of(controller, next)));
            route = routes.into_iter().next().unwrap_or_default();
        }
        links.iter().map(|cause| cause.finding(&scene)).collect()
    }

    fn started_first(&self, first_event: usize, scene: &Scene) -> Option<Cause> {
        let starts = self
            .controller
            .events
            .since(first_event)
            .filter(|event| matches!(event.kind, EventKind::Started { .. }));
        let jobs: Vec<JobId> = starts.map(|event| event.job).collect();
        let them = words::agree(jobs.len(), "it", "them");
        let clause = format!(
            "the next passes start {} first, and this answer counts {them} as running",
            scene.name_jobs(&jobs)
        );
        (!jobs.is_empty()).then(|| Cause::new(clause).jobs(jobs))
    }
}

/// The jobs behind a route's own cause, or else the one that the main pass stopped at.
fn in_the_way<'a>(route: &Route, controller: &'a Controller) -> Vec<&'a Job> {
    let on_nodes = route.survey.groups.iter().filter(|group| {
        route
            .fits
            .as_ref()
            .is_none_or(|fits| group.nodes.overlaps(fits))
    });
    let mut ids: Vec<JobId> = route
        .causes
        .iter()
        .flat_map(|cause| cause.jobs.iter().copied())
        .collect();
    ids.extend(
        on_nodes
            .filter(|group| !group.is_lasting())
            .flat_map(|group| group.jobs()),
    );
    ids.extend(
        route
            .passed_over
            .iter()
            .filter(|_| route.fits.is_some())
            .flat_map(|cause| cause.jobs.clone()),
    );
    ids.into_iter()
        .filter_map(|id| controller.jobs.get(id))
        .collect()
}

fn link(job: &Job, routes: &[Route], scene: &Scene) -> Cause {
    let plan = job.start.map_or(String::new(), |start| {
        format!(", and is expected to start at {}", scene.clock(start))
    });
    let summary = summary(routes, scene);
    Cause::new(format!(
        "job {} of {} waits too{plan}. {}",
        job.label(),
        scene.user,
        summary.trim_end_matches('.')
    ))
    .jobs([job.id])
    .at(job.span)
}

/// When the running jobs in the way must be gone.
fn roots(in_the_way: &[&Job], scene: &Scene) -> Option<Cause> {
    let mut running: Vec<&Job> = in_the_way
        .iter()
        .copied()
        .filter(|job| job.state.holds_nodes())
        .collect();
    let limit = |job: &Job| {
        job.end
            .filter(|_| job.time_limit.is_some_and(|limit| limit.finite().is_some()))
    };
    running.sort_by_key(|job| (limit(job).is_none(), limit(job), job.id));
    running.dedup_by_key(|job| job.id);
    let (first, last) = (running.first()?, running.last()?);
    let ids: Vec<JobId> = running.iter().map(|job| job.id).collect();
    let (jobs, run) = (
        scene.name_jobs(&ids),
        words::agree(ids.len(), "runs", "run"),
    );
    let clause = match limit(first) {
        None => format!("{jobs} {run} without a time limit"),
        Some(end) if limit(last) == Some(end) => {
            format!("{jobs} may run until {}", scene.clock(end))
        }
        Some(end) => format!(
            "{jobs} {run}, and the first to reach its time limit is job {}, at {}",
            first.label(),
            scene.clock(end)
        ),
    };
    Some(Cause::new(clause).jobs(ids).at(first.span))
}
