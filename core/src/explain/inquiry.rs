//! A waiting job as the next passes will see it, and the jobs behind its wait.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::diagnosis::{Route, diagnose, summary};
use super::sentences::{Cause, Scene};
use super::{order, words};
use crate::controller::{Controller, EventKind};
use crate::model::ids::{JobId, JobLabel};
use crate::model::job::Job;
use crate::playback::{History, PassCall, Simulation};

const LONGEST_CHAIN: usize = 4;

pub struct Inquiry {
    /// After the next passes, or before the first of them that acts on the job.
    pub controller: Controller,
    /// The coming pass that starts the job. The one under way counts as a main pass.
    pub starter: Option<PassCall>,
    pub routes: Vec<Route>,
    /// How a job that came later got in front.
    pub queue_jumping: Option<Cause>,
    /// The jobs that those passes start.
    started_first: Vec<JobId>,
}

impl Inquiry {
    pub fn new(history: &mut History, asked: &Simulation, label: JobLabel) -> Self {
        let (controller, starter) = look_ahead(asked, label);
        let job = controller
            .jobs
            .find(label)
            .filter(|_| starter != Some(PassCall::Main));
        let routes = job
            .map(|job| diagnose(&controller, job, starter.is_none()))
            .unwrap_or_default();
        let events = controller.events.since(asked.controller.events.count());
        let started_first = events
            .filter(|event| matches!(event.kind, EventKind::Started { .. }))
            .map(|event| event.job)
            .collect();
        let queue_jumping = job.zip(routes.first()).and_then(|(job, route)| {
            let is_later = |other: &&Job| order::came_later(other, job);
            let running = in_the_way(route, &controller)
                .into_iter()
                .filter(|other| other.state.holds_nodes());
            let latest = running.filter(is_later).max_by_key(|other| other.end);
            let overtaking =
                latest.and_then(|other| order::overtaking(history, &asked.controller, other, job));
            overtaking.or_else(|| {
                order::precedence(
                    &controller,
                    ahead(route, &controller).filter(is_later)?,
                    job,
                )
            })
        });
        Self {
            controller,
            starter,
            routes,
            queue_jumping,
            started_first,
        }
    }

    /// From the job through those that it waits behind, to the running jobs at the root.
    pub fn chain(&self, job: &Job) -> Vec<Cause> {
        let controller = &self.controller;
        let scene = Scene::of(controller, job);
        let Some(mut route) = self.routes.first().cloned() else {
            return Vec::new();
        };
        let precedence =
            ahead(&route, controller).and_then(|other| order::precedence(controller, other, job));
        let mut links: Vec<Cause> = [
            self.premise(&scene),
            route.passed_over.clone(),
            precedence,
            self.queue_jumping.clone(),
        ]
        .into_iter()
        .flatten()
        .collect();
        links.dedup();
        let mut seen: Vec<JobId> = job.parts().collect();
        for depth in 0.. {
            let in_the_way = in_the_way(&route, controller);
            let next = in_the_way
                .iter()
                .find(|job| job.is_pending() && !seen.contains(&job.id));
            let Some(next) = next.filter(|_| depth < LONGEST_CHAIN) else {
                links.extend(roots(&in_the_way, &scene));
                break;
            };
            seen.extend(next.parts());
            let routes = diagnose(controller, next, true);
            links.push(link(next, &routes, &Scene::of(controller, next)));
            route = routes.into_iter().next().unwrap_or_default();
        }
        links
    }

    fn premise(&self, scene: &Scene) -> Option<Cause> {
        let jobs = &self.started_first;
        let them = words::agree(jobs.len(), "it", "them");
        let clause = format!(
            "the next passes start {} first, and this answer counts {them} as running",
            scene.name_jobs(jobs)
        );
        (!jobs.is_empty()).then(|| Cause::new(clause).jobs(jobs.clone()))
    }
}

/// Plays the passes that are out of date, so that reasons and plans are fresh.
fn look_ahead(asked: &Simulation, label: JobLabel) -> (Controller, Option<PassCall>) {
    let (mut simulation, mut controller) = (asked.clone(), asked.controller.clone());
    let parts: Vec<JobId> = controller
        .jobs
        .find(label)
        .into_iter()
        .flat_map(Job::parts)
        .collect();
    for call in [None, Some(PassCall::Main), Some(PassCall::Backfill)] {
        match call {
            None => simulation.finish_pass(),
            Some(PassCall::Main) if simulation.cadence.is_at_rest(&simulation.controller) => break,
            Some(call) => simulation.play_pass(call),
        }
        let mut news = simulation
            .controller
            .events
            .since(controller.events.count());
        let is_taken_back = parts.len() > 1 && news.any(|event| parts.contains(&event.job));
        match simulation.controller.jobs.find(label) {
            Some(job) if job.state.holds_nodes() => {
                return (controller, call.or(Some(PassCall::Main)));
            }
            Some(job) if job.is_pending() && (call.is_none() || !is_taken_back) => {
                controller = simulation.controller.clone()
            }
            _ => break,
        }
    }
    (controller, None)
}

/// The waiting job at which the main pass stopped.
fn ahead<'a>(route: &Route, controller: &'a Controller) -> Option<&'a Job> {
    controller
        .jobs
        .get(*route.passed_over.as_ref()?.jobs.first()?)
        .filter(|job| job.is_pending())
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
    let behind = ahead(route, controller).filter(|_| route.fits.is_some());
    ids.into_iter()
        .filter_map(|id| controller.jobs.get(id))
        .chain(behind)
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
