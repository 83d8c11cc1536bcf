//! From a waiting job, through those that it waits behind, to the running jobs at the root.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::diagnosis::{self, PartitionDiagnosis, diagnose};
use super::partitions::summary;
use super::sentences::{Cause, FixHint, Scene};
use super::{order, words};
use crate::controller::Controller;
use crate::model::arrange::Arrange;
use crate::model::ids::JobId;
use crate::model::job::{Job, JobState};
use crate::model::reason::Reason;
use crate::model::time::{Duration, TimeLimit};

const LONGEST: usize = 4;

#[derive(Default)]
pub struct Chain {
    pub links: Vec<Cause>,
    /// A job on the way that can never start.
    pub dead_end: Option<Cause>,
    /// The same for a summary: in full, then shorter.
    pub dead_end_briefs: Vec<String>,
    /// Where the job is queued right behind that one: what says so.
    pub held_up: Option<String>,
    /// That it leads the queue, and why that doesn't help.
    pub lead: Option<Cause>,
}

impl Chain {
    pub fn new(controller: &Controller, job: &Job, route: &PartitionDiagnosis) -> Self {
        let mut chain = Self::default();
        let ahead = ahead(route, controller);
        chain.links.extend(route.passed_over.clone());
        let precedence = ahead.and_then(|other| order::precedence(controller, other, job));
        chain.links.extend(precedence);
        let running = in_the_way(route, controller);
        let is_behind_running = route.fits.is_none()
            && !route.survey.groups.is_empty()
            && running.iter().any(|other| other.state().holds_nodes());
        chain.lead = is_behind_running
            .then(|| order::lead(controller, job))
            .flatten();
        chain.links.extend(chain.lead.clone());
        let (mut route, mut seen) = (route.clone(), Vec::from_iter(job.parts()));
        let mut needs_one = job.spec.dependencies.any;
        for depth in 0.. {
            let in_the_way = in_the_way(&route, controller);
            let next = in_the_way
                .iter()
                .find(|job| job.is_pending() && !seen.contains(&job.id));
            let Some(next) = next.filter(|_| depth < LONGEST) else {
                let roots = roots(&in_the_way, &Scene::of(controller, job));
                chain.links.extend(roots);
                break;
            };
            seen.extend(next.parts());
            let (routes, scene) = (
                diagnose(controller, next, true),
                Scene::of(controller, next),
            );
            let can_end = |other: &&Job| {
                !other.is_pending() || !diagnosis::are_closed(&diagnose(controller, other, true))
            };
            if diagnosis::are_closed(&routes) && !(needs_one && in_the_way.iter().any(can_end)) {
                chain.dead_end = Some(dead_end(next, &routes, job, &scene));
                let stuck = format!("Job {} cannot start, however long it waits", next.label());
                let why = routes.iter().take(1).flat_map(|route| &route.clauses);
                let briefs = why.map(|clause| format!("{stuck}: {clause}."));
                chain.dead_end_briefs = briefs.chain([format!("{stuck}.")]).collect();
                let is_right_behind = depth == 0 && job.spec.dependencies.terms.is_empty();
                chain.held_up =
                    is_right_behind.then(|| match scene.config.scheduler.assoc_limit_stop {
                        true => "With assoc_limit_stop, it holds up the jobs behind it.".into(),
                        false => "It is ahead in the queue, and holds this job up.".into(),
                    });
                chain.links.extend(chain.dead_end.clone());
                break;
            }
            chain.links.push(link(next, &routes, &scene));
            needs_one = next.spec.dependencies.any;
            route = routes.into_iter().next().unwrap_or_default();
        }
        chain
    }
}

/// The waiting job at which the main pass stopped.
pub fn ahead<'a>(route: &PartitionDiagnosis, controller: &'a Controller) -> Option<&'a Job> {
    controller
        .jobs
        .get(*route.passed_over.as_ref()?.jobs.first()?)
        .filter(|job| job.is_pending())
}

/// The jobs behind a route's own cause, or else the one that the main pass stopped at.
pub fn in_the_way<'a>(route: &PartitionDiagnosis, controller: &'a Controller) -> Vec<&'a Job> {
    if route.is_closed() {
        return Vec::new();
    }
    let fits = route.fits.as_ref();
    let groups = route.survey.groups.iter();
    let on_nodes = groups
        .filter(|group| !group.is_lasting() && fits.is_none_or(|fits| group.nodes.overlaps(fits)))
        .flat_map(|group| group.jobs());
    let own = route
        .causes
        .iter()
        .flat_map(|cause| cause.jobs.iter().copied());
    own.chain(on_nodes)
        .filter_map(|id| controller.jobs.get(id))
        .chain(ahead(route, controller).filter(|_| fits.is_some()))
        .collect()
}

fn link(job: &Job, routes: &[PartitionDiagnosis], scene: &Scene) -> Cause {
    let plan = job.times.start.map_or(String::new(), |start| {
        format!(
            ", and Slurm expects it to start at {}",
            scene.clock(start.max(scene.now))
        )
    });
    let (label, summary) = (job.label(), summary(routes, scene));
    let clause = format!("job {label} of {} waits too{plan}. {summary}", scene.user);
    Cause::new(clause.trim_end_matches('.'))
        .rule("priority#the-order-of-the-queue")
        .named_jobs([job.id])
        .at(job.spec.span)
}

/// `other` can never start, and `job` waits for it or behind it.
fn dead_end(other: &Job, routes: &[PartitionDiagnosis], job: &Job, scene: &Scene) -> Cause {
    let (label, is_own) = (other.label(), other.user == job.user);
    let summary = summary(routes, scene);
    let mut clause = format!("job {label} cannot start, however long it waits. {summary}");
    let mut levers = Vec::new();
    let mut by_owner = |summary, command| {
        levers.push(match is_own {
            true => FixHint::User { summary, command },
            false => FixHint::Administrator { summary, command },
        })
    };
    match *other.reason {
        Reason::JobHeldUser => by_owner(
            format!("Release job {label}"),
            format!("scontrol release {label}"),
        ),
        Reason::DependencyNeverSatisfied => by_owner(
            format!("Drop the dependency of job {label}"),
            format!("scontrol update JobId={label} Dependency="),
        ),
        _ => by_owner(
            format!("Hold job {label}"),
            format!("scontrol hold {label}"),
        ),
    }
    let is_queued_behind =
        job.spec.dependencies.terms.is_empty() && scene.config.scheduler.assoc_limit_stop;
    let flag = scene
        .setting("assoc_limit_stop")
        .filter(|_| is_queued_behind);
    if let Some(at) = flag {
        clause += " With assoc_limit_stop, a job over a limit holds up those behind it";
        levers.push(FixHint::WithoutFlag {
            at,
            flag: "assoc_limit_stop",
        });
    }
    let cause = Cause::new(clause.trim_end_matches('.')).rule("main-pass#closing-a-partition");
    Cause { levers, ..cause }
        .named_jobs([other.id])
        .at(other.spec.span)
        .at(flag)
}

/// When the running jobs in the way must be gone.
fn roots(in_the_way: &[&Job], scene: &Scene) -> Option<Cause> {
    let running = in_the_way
        .iter()
        .filter(|job| job.state().holds_nodes() && !job.imported.stand_in)
        .filter(|job| job.state() != JobState::Suspended);
    let mut ids: Vec<JobId> = running.map(|job| job.id).collect();
    ids.arrange();
    ids.dedup();
    let limit = |id: &JobId| {
        let job = &scene.jobs[*id];
        // Backfill gives a year to a job without a limit.
        let is_limited = job
            .spec
            .time_limit
            .is_some_and(|limit| limit < TimeLimit::Of(Duration::YEAR));
        Some((job.times.end.filter(|_| is_limited)?, *id))
    };
    let (jobs, run) = (
        scene.name_jobs(&ids),
        words::agree(ids.len(), "runs", "run"),
    );
    let first = ids.iter().filter_map(limit).min();
    let clause = match first {
        None => format!("{jobs} {run} without a time limit"),
        Some((end, _)) if ids.iter().all(|id| limit(id) == Some((end, *id))) => {
            format!("{jobs} may run until {}", scene.clock(end))
        }
        Some((end, id)) => format!(
            "{jobs} {run}, and the first to reach its time limit is job {}, at {}",
            scene.label(id),
            scene.clock(end)
        ),
    };
    let span = scene.jobs[first.map_or(*ids.first()?, |(_, id)| id)]
        .spec
        .span;
    Some(
        Cause::new(clause)
            .rule("backfill#plans")
            .named_jobs(ids)
            .at(span),
    )
}
