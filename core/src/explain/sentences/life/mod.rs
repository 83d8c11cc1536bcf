//! What is wrong with a request, or keeps a job from being considered.

mod partition;
mod request;
#[cfg(test)]
mod tests;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Cause, FixHint, Scene};
use crate::explain::words;
use crate::model::ids::{JobId, JobLabel};
use crate::model::job::{Dependency, DependencyKind, DependencyScope, Job};
use crate::model::obstacle::life::{LifeObstacle, PartitionFault};
use crate::model::option::JobOption;
use crate::model::reason::Reason;
use crate::model::time::Duration;

pub fn describe(obstacle: &LifeObstacle, scene: &Scene) -> Cause {
    match obstacle {
        LifeObstacle::Request(fault) => request::describe(fault, scene),
        LifeObstacle::Partition(id, fault) => {
            let is_nameless = matches!(
                fault,
                PartitionFault::MaxMemory { .. }
                    | PartitionFault::Nodes {
                        asked: u32::MAX,
                        ..
                    }
            );
            partition::describe(*id, fault, scene).names_partition(!is_nameless)
        }
        LifeObstacle::Held(reason) => held(reason, scene),
        LifeObstacle::Completing => {
            let nodes = scene
                .job
                .map(|job| scene.jobs.epilogs.nodes_of(job))
                .unwrap_or_default();
            Cause::new(match nodes.is_empty() {
                true => "it was requeued a moment ago and has not let go of its nodes yet".into(),
                false => format!(
                    "it was requeued, and its epilog is still running on {}",
                    scene.name_nodes(&nodes)
                ),
            })
        }
        LifeObstacle::Dependency { open, any } => {
            let waits: Vec<String> = open
                .iter()
                .map(|(term, jobs)| awaited(term, jobs, scene))
                .collect();
            let waits = first_few(waits, if *any { ", or for " } else { ", and for " });
            Cause::new(format!("it waits for {waits}"))
                .jobs(open.iter().flat_map(|(_, jobs)| jobs.iter().copied()))
                .names_jobs(
                    open.iter()
                        .any(|(term, jobs)| names_one_of(term, jobs, scene)),
                )
                .at(scene.option(JobOption::Dependency))
        }
        LifeObstacle::DependencyFailed(terms) => {
            let failures: Vec<String> = terms.iter().map(|term| failure(term, scene)).collect();
            let what = match failures.is_empty() {
                true => "a job that did not end as it had to".into(),
                false => first_few(failures, ", and on "),
            };
            Cause::new(format!("it depends on {what}, so it can never start"))
                .jobs(
                    terms
                        .iter()
                        .map(|term| term.job)
                        .filter(|id| scene.jobs.get(*id).is_some()),
                )
                .at(scene.option(JobOption::Dependency))
        }
        LifeObstacle::ArrayThrottle { array, limit } => throttled(*array, *limit, scene),
        LifeObstacle::BeginTime(begin) => Cause::new(format!(
            "it asked not to begin before {}",
            scene.clock(*begin)
        ))
        .at(scene.option(JobOption::Begin)),
        LifeObstacle::RequeueDelay(begin) => {
            let clause = format!(
                "it was requeued, and Slurm keeps a requeued job back until {}",
                scene.clock(*begin)
            );
            let command = format!("scontrol update JobId={} StartTime=now", own_label(scene));
            Cause::new(clause)
                .at(scene.setting("requeue_delay"))
                .lever(FixHint::User {
                    summary: "End the delay".into(),
                    command,
                })
        }
        LifeObstacle::Deadline {
            deadline,
            earliest,
            needs,
        } => Cause::new(format!(
            "it needs {} from {} at the earliest, which passes its deadline of {}",
            words::duration(*needs),
            scene.clock(*earliest),
            scene.clock(*deadline)
        ))
        .at(scene.option(JobOption::Deadline))
        .at(scene.option(JobOption::Time)),
    }
}

fn first_few(mut terms: Vec<String>, joint: &str) -> String {
    if terms.len() > 3 {
        let more = terms.drain(2..).count();
        terms.push(format!("{more} more"));
    }
    terms.join(joint)
}

fn own_label(scene: &Scene) -> String {
    scene.job.map(|job| scene.label(job)).unwrap_or_default()
}

/// Some releases spread a job's CPUs over its least node count whenever it is updated.
fn inflated(scene: &Scene) -> Option<Cause> {
    let job = &scene.jobs[scene
        .job
        .filter(|_| scene.config.rules.update_recomputes_min_cpus)?];
    let nodes = scene.config.partition(job.partition).nodes.iter();
    let largest = nodes
        .map(|node| scene.config.node(node).shape.cpus)
        .max()
        .filter(|cpus| *cpus > 0)?;
    let asked = Some(job.request.min_cpus_per_node).filter(|asked| *asked > largest)?;
    let (label, count) = (own_label(scene), job.request.min_cpus.div_ceil(largest));
    let clause = format!(
        "it was held because an update set its MinCPUsNode to {asked}, and no node has more than {largest} CPUs"
    );
    Some(
        Cause::new(clause)
            .at(scene.option(JobOption::Ntasks))
            .lever(FixHint::Administrator {
                summary: format!("Set its NumNodes to {count}, then release it"),
                command: format!(
                    "scontrol update JobId={label} NumNodes={count}\nscontrol release {label}"
                ),
            }),
    )
}

fn held(reason: &Reason, scene: &Scene) -> Cause {
    if let Some(cause) = inflated(scene).filter(|_| *reason == Reason::BadConstraints) {
        return cause;
    }
    let (summary, command) = (
        String::from("Release the job"),
        format!("scontrol release {}", own_label(scene)),
    );
    let by_user = FixHint::User {
        summary: summary.clone(),
        command: command.clone(),
    };
    let by_root = FixHint::Administrator { summary, command };
    let (clause, option, lever) = match reason {
        Reason::JobHeldUser => (
            "it is held, and its owner may release it",
            JobOption::Hold,
            by_user,
        ),
        Reason::ReservationDeleted => (
            "it was held when its reservation ended or was deleted",
            JobOption::Reservation,
            by_user,
        ),
        Reason::ReservationInvalid => (
            "it was held because its reservation is over",
            JobOption::Reservation,
            by_root,
        ),
        Reason::BadConstraints => (
            "it was held when a pass found that no nodes could ever run it",
            JobOption::Constraint,
            by_root,
        ),
        Reason::InvalidAccount => {
            return Cause::new("its user no longer belongs to its account")
                .at(scene.option(JobOption::Account));
        }
        Reason::InvalidQOS => {
            return Cause::new("it may no longer use its QOS").at(scene.option(JobOption::Qos));
        }
        _ => (
            "it is held, and only an administrator may release it",
            JobOption::Priority,
            by_root,
        ),
    };
    Cause::new(clause).at(scene.option(option)).lever(lever)
}

fn subject(term: &Dependency) -> String {
    match term.tasks {
        DependencyScope::NotShown if term.is_unknown() => "another job".into(),
        DependencyScope::Job | DependencyScope::NotShown => format!("job {}", term.job),
        DependencyScope::Task(task) => format!("job {}_{task}", term.job),
        DependencyScope::WholeArray if term.kind == DependencyKind::AfterCorr => {
            format!("the same task of array {}", term.job)
        }
        DependencyScope::WholeArray => format!("array {}", term.job),
    }
}

/// An array's id, or that of a heterogeneous job, doesn't say which tasks or parts are awaited.
fn names_one_of(term: &Dependency, jobs: &[JobId], scene: &Scene) -> bool {
    let named = match term.tasks {
        _ if term.is_unknown() => return false,
        _ if term.kind == DependencyKind::Singleton => return true,
        DependencyScope::Job | DependencyScope::NotShown => JobLabel::Plain(term.job),
        DependencyScope::Task(task) => JobLabel::ArrayTask(term.job, task),
        DependencyScope::WholeArray => return false,
    };
    let label = |id: &JobId| scene.jobs.get(*id).map_or(JobLabel::Plain(*id), Job::label);
    jobs.iter().any(|job| label(job) == named)
}

fn awaited(term: &Dependency, jobs: &[JobId], scene: &Scene) -> String {
    let subject = subject(term);
    match term.kind {
        _ if term.is_unknown() => subject,
        DependencyKind::Singleton => {
            format!("{} of the same name and user to end", scene.name_jobs(jobs))
        }
        DependencyKind::After if term.delay > Duration::ZERO => {
            format!("{subject} to have run for {}", words::duration(term.delay))
        }
        DependencyKind::After => format!("{subject} to start"),
        DependencyKind::AfterAny | DependencyKind::AfterBurstBuffer => format!("{subject} to end"),
        DependencyKind::AfterOk | DependencyKind::AfterCorr => format!("{subject} to succeed"),
        DependencyKind::AfterNotOk => format!("{subject} to fail"),
    }
}

fn failure(term: &Dependency, scene: &Scene) -> String {
    let subject = subject(term);
    let single = scene
        .jobs
        .get(term.job)
        .filter(|job| term.tasks == DependencyScope::Job && job.state().is_finished());
    match (term.kind, single) {
        _ if term.is_unknown() => format!("{subject}, which did not end as it had to"),
        (DependencyKind::AfterNotOk, _) => format!("{subject} failing, which succeeded"),
        (_, Some(job)) => format!("{subject} succeeding, which ended as {}", job.state()),
        (_, None) => format!("{subject} succeeding, which it did not"),
    }
}

fn throttled(array: JobId, limit: u32, scene: &Scene) -> Cause {
    let started = scene
        .jobs
        .array_records(array)
        .filter(|task| task.state().holds_nodes());
    let clause = format!(
        "its array may run only {} at a time, and has reached that",
        words::count(limit, "task")
    );
    let more = limit.saturating_add(scene.job.map_or(1, |job| scene.jobs[job].weight()));
    Cause::new(clause)
        .jobs(started.map(|task| task.id))
        .at(scene.option(JobOption::Array))
        .lever(FixHint::User {
            summary: format!("Let the array run {more} tasks at a time"),
            command: format!("scontrol update JobId={array} ArrayTaskThrottle={more}"),
        })
}
