//! `--dependency`: reading it, and telling whether it is satisfied.

mod parse;

use alloc::string::ToString;
use alloc::vec::Vec;

pub use parse::{read, recall};

use crate::model::ids::{JobId, JobLabel};
use crate::model::job::{
    Dependencies, Dependency, DependencyKind, DependencyScope, DependencyState, Job, JobState,
    JobTable, NO_TASK,
};
use crate::model::reason::Reason;
use crate::model::release::Rules;
use crate::model::time::{Duration, Instant};

/// The job's dependencies as they stand now. A term that is decided stays so.
pub fn review(jobs: &JobTable, job: &Job, now: Instant, rules: &Rules) -> Dependencies {
    let mut reviewed = job.spec.dependencies.clone();
    for term in &mut reviewed.terms {
        if term.progress == DependencyState::Unfulfilled {
            term.progress = progress(jobs, job, term, now, rules);
        }
        let is_forgotten = || target(jobs, term).is_some_and(|other| !jobs.is_known(other, now));
        if term.progress == DependencyState::Unfulfilled && is_forgotten() {
            term.progress = DependencyState::Fulfilled;
        }
    }
    if verdict(&reviewed) == DependencyState::Fulfilled {
        reviewed = Dependencies::default();
    }
    reviewed
}

/// Brings the terms into line with Slurm's `Dependency=` field, which lists only those still open.
pub fn as_shown(jobs: &JobTable, job: &Job, shown: &str, rules: &Rules) -> Dependencies {
    let mut dependencies = job.spec.dependencies.clone();
    let failed = shown
        .split([',', '?'])
        .filter_map(|item| item.strip_suffix("(failed)"));
    let failed: Vec<&str> = failed.map(|item| item.trim_end_matches("_*")).collect();
    let can_never_start = job.reason == Reason::DependencyNeverSatisfied;
    if dependencies.terms.is_empty() {
        dependencies.terms.push(Dependency::UNKNOWN);
    }
    for term in &mut dependencies.terms {
        let has_failed = failed.contains(&term.to_string().trim_end_matches("_*"));
        if term.kind != DependencyKind::Singleton && target(jobs, term).is_none() {
            term.tasks = DependencyScope::NotShown;
        }
        // Tables and older releases don't say which term it was.
        let may_have = term.tasks == DependencyScope::NotShown
            || progress(jobs, job, term, job.times.submitted, rules) == DependencyState::Failed;
        if has_failed || (can_never_start && failed.is_empty() && may_have) {
            term.progress = DependencyState::Failed;
        }
    }
    dependencies
}

pub fn verdict(dependencies: &Dependencies) -> DependencyState {
    let some = |progress| {
        dependencies
            .terms
            .iter()
            .any(|term| term.progress == progress)
    };
    let (decisive, otherwise) = if dependencies.any {
        (DependencyState::Fulfilled, DependencyState::Failed)
    } else {
        (DependencyState::Failed, DependencyState::Fulfilled)
    };
    if some(decisive) {
        decisive
    } else if some(DependencyState::Unfulfilled) {
        DependencyState::Unfulfilled
    } else {
        otherwise
    }
}

/// The jobs that an open term waits for.
pub fn awaited(jobs: &JobTable, job: &Job, term: &Dependency) -> Vec<JobId> {
    let id = |job: &Job| job.id;
    if term.kind == DependencyKind::Singleton {
        namesakes_ahead(jobs, job).map(id).collect()
    } else if let Some(twin) = corresponding_task(jobs, job, term) {
        alloc::vec![twin.id]
    } else if term.tasks == DependencyScope::WholeArray {
        let records = jobs.array_records(term.job);
        records.filter(|task| !is_over(task)).map(id).collect()
    } else {
        target(jobs, term).map(id).into_iter().collect()
    }
}

/// The job or array that must change before an open term can be decided. `None` if there is none.
pub fn decided_by(jobs: &JobTable, job: &Job, term: &Dependency) -> Option<JobId> {
    if term.kind != DependencyKind::Singleton {
        return Some(term.job);
    }
    // The nearest is the last to go, so a long line of namesakes wakes one at a time.
    let others = jobs.pending_before(job.rank).chain(jobs.started());
    let mut ahead = others.filter(|other| is_namesake_ahead(other, job));
    ahead.next().map(|other| other.id)
}

/// When time alone will fulfil a term such as `after:7+10`, or lift one whose job is forgotten.
pub fn next_fulfilment(jobs: &JobTable, job: &Job) -> Option<Instant> {
    let terms = job.spec.dependencies.terms.iter();
    let open = terms.filter(|term| term.progress == DependencyState::Unfulfilled);
    let due = |term: &Dependency| {
        let other = target(jobs, term).filter(|other| !other.is_pending())?;
        let start = (other.times.start).filter(|_| term.kind == DependencyKind::After);
        let delay_over = start.map(|start| start + term.delay);
        delay_over.into_iter().chain(jobs.forgotten_at(other)).min()
    };
    open.filter_map(due).min()
}

fn target<'a>(jobs: &'a JobTable, term: &Dependency) -> Option<&'a Job> {
    match term.tasks {
        DependencyScope::Task(task) => jobs.find(JobLabel::ArrayTask(term.job, task)),
        DependencyScope::Job | DependencyScope::WholeArray => jobs.get(term.job),
        DependencyScope::NotShown => None,
    }
}

fn corresponding_task<'a>(jobs: &'a JobTable, job: &Job, term: &Dependency) -> Option<&'a Job> {
    let task = job
        .array_task()
        .filter(|_| term.kind == DependencyKind::AfterCorr)?;
    jobs.find(JobLabel::ArrayTask(term.job, task))
}

fn namesakes_ahead<'a>(jobs: &'a JobTable, job: &'a Job) -> impl Iterator<Item = &'a Job> {
    jobs.unfinished()
        .filter(move |other| is_namesake_ahead(other, job))
}

fn is_namesake_ahead(other: &Job, job: &Job) -> bool {
    let leader = |job: &Job| job.het.map(|het| het.leader);
    other.user == job.user
        && other.spec.name == job.spec.name
        && (!other.is_pending() || other.id < job.id)
        && (job.het.is_none() || leader(job) != leader(other))
}

fn is_over(job: &Job) -> bool {
    job.state().is_finished() && !job.completing
}

/// How far a job, or a whole array, has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stand {
    Waiting,
    Started,
    Succeeded,
    Failed,
}

impl Stand {
    fn of(job: &Job, rules: &Rules) -> Self {
        match job.state() {
            JobState::Pending => Self::Waiting,
            _ if job.is_configuring() && rules.after_waits_for_boot => Self::Waiting,
            _ if !is_over(job) => Self::Started,
            JobState::Completed => Self::Succeeded,
            _ => Self::Failed,
        }
    }

    fn of_array(jobs: &JobTable, array: JobId, rules: &Rules) -> Self {
        let mut stand = match jobs.array(array) {
            Some(array) if array.failed => Self::Failed,
            _ => Self::Succeeded,
        };
        for task in jobs.array_records(array).map(|task| Self::of(task, rules)) {
            stand = match (stand, task) {
                (_, Self::Waiting) => return Self::Waiting,
                (Self::Started, _) | (_, Self::Succeeded) => stand,
                _ => task,
            };
        }
        stand
    }
}

fn progress(
    jobs: &JobTable,
    job: &Job,
    term: &Dependency,
    now: Instant,
    rules: &Rules,
) -> DependencyState {
    use DependencyKind as Kind;
    let fulfilled_if = |done| {
        if done {
            DependencyState::Fulfilled
        } else {
            DependencyState::Unfulfilled
        }
    };
    if term.kind == Kind::Singleton {
        return fulfilled_if(namesakes_ahead(jobs, job).next().is_none());
    }
    let Some(other) = target(jobs, term) else {
        return fulfilled_if(term.tasks != DependencyScope::NotShown);
    };
    let whole_array = term.tasks == DependencyScope::WholeArray;
    let stand = match corresponding_task(jobs, job, term) {
        Some(twin) => Stand::of(twin, rules),
        None if whole_array => Stand::of_array(jobs, term.job, rules),
        None => Stand::of(other, rules),
    };
    match (term.kind, stand) {
        (_, Stand::Waiting) => DependencyState::Unfulfilled,
        (Kind::After, _) => {
            // Tasks that were cancelled together, before any had a record, never count as started.
            let unstarted = whole_array
                && other
                    .array_rest()
                    .is_some_and(|rest| !rest.contains(&NO_TASK));
            let delay_over = term.delay == Duration::ZERO
                || other
                    .times
                    .start
                    .is_some_and(|start| start + term.delay <= now);
            fulfilled_if(delay_over && !unstarted)
        }
        (_, Stand::Started) => DependencyState::Unfulfilled,
        (Kind::AfterCorr, Stand::Failed) if job.array_rest().is_some() => {
            DependencyState::Unfulfilled
        }
        (Kind::AfterOk | Kind::AfterCorr, Stand::Failed) | (Kind::AfterNotOk, Stand::Succeeded) => {
            DependencyState::Failed
        }
        _ => DependencyState::Fulfilled,
    }
}
