//! From the text of `--dependency` to its terms.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::target;
use crate::model::config::Config;
use crate::model::ids::JobId;
use crate::model::job::{
    Dependencies, Dependency, DependencyKind, DependencyScope, DependencyState, Job, JobTable,
};
use crate::model::obstacle::life::RequestFault;
use crate::model::option::JobOption;
use crate::model::time::{Duration, Instant};

/// A bound on `max_depend_depth`, as the search recurses.
const SEARCH_BUDGET: u32 = 1000;

const KINDS: [DependencyKind; 6] = [
    DependencyKind::After,
    DependencyKind::AfterAny,
    DependencyKind::AfterBurstBuffer,
    DependencyKind::AfterCorr,
    DependencyKind::AfterNotOk,
    DependencyKind::AfterOk,
];

/// Reads the dependencies of `job`, and checks them against the jobs that they name.
pub fn read(
    text: &str,
    config: &Config,
    jobs: &JobTable,
    job: &Job,
    now: Instant,
) -> Result<Dependencies, RequestFault> {
    let unreadable = RequestFault::Unreadable {
        option: JobOption::Dependency,
    };
    let written = parse(text, config.jobs.max_array_size).ok_or(unreadable)?;
    let (mut terms, mut seen) = (Vec::new(), BTreeSet::new());
    for mut term in written.terms.iter().map(|term| widen(jobs, *term)) {
        let needs_outcome = matches!(
            term.kind,
            DependencyKind::AfterOk | DependencyKind::AfterNotOk
        );
        if names(jobs, &term, job) || (needs_outcome && target(jobs, &term).is_none()) {
            return Err(RequestFault::UnknownDependency(term.job));
        }
        if let Some(other) = target(jobs, &term).filter(|other| !jobs.is_known(other, now)) {
            if needs_outcome {
                return Err(RequestFault::ForgottenDependency(other.id));
            }
            term.progress = DependencyState::Fulfilled;
        }
        if seen.insert((term.kind, term.job, term.tasks)) {
            terms.push(term);
        }
    }
    if leads_back(
        jobs,
        &terms,
        job,
        &mut config.jobs.max_depend_depth.min(SEARCH_BUDGET),
    ) {
        return Err(RequestFault::CircularDependency);
    }
    Ok(Dependencies { terms, ..written })
}

/// For a job that the controller accepted, though the jobs that it names may be gone by now.
pub fn recall(text: &str, config: &Config, jobs: &JobTable) -> Dependencies {
    let mut written = parse(text, config.jobs.max_array_size).unwrap_or_default();
    written
        .terms
        .iter_mut()
        .for_each(|term| *term = widen(jobs, *term));
    written
}

/// An array's id alone stands for all its tasks.
fn widen(jobs: &JobTable, mut term: Dependency) -> Dependency {
    if term.tasks == DependencyScope::Job && jobs.array(term.job).is_some() {
        term.tasks = DependencyScope::WholeArray;
    }
    term
}

fn names(jobs: &JobTable, term: &Dependency, job: &Job) -> bool {
    match (term.tasks, &job.array) {
        (DependencyScope::WholeArray, Some(array)) => array.id == term.job,
        (DependencyScope::Task(_), _) => target(jobs, term).is_some_and(|other| other.id == job.id),
        _ => term.job == job.id,
    }
}

fn leads_back(jobs: &JobTable, terms: &[Dependency], job: &Job, budget: &mut u32) -> bool {
    if terms.is_empty() || *budget == 0 {
        return false;
    }
    *budget -= 1;
    terms.iter().any(|term| {
        let other = target(jobs, term).filter(|other| !other.state().is_finished());
        names(jobs, term, job)
            || other
                .is_some_and(|other| leads_back(jobs, &other.spec.dependencies.terms, job, budget))
    })
}

fn parse(text: &str, max_array_size: u32) -> Option<Dependencies> {
    let mut parsed = Dependencies::default();
    if matches!(text, "" | "0") {
        return Some(parsed);
    }
    parsed.any = text.contains('?');
    let separator = if parsed.any { '?' } else { ',' };
    let mut depth = 0;
    let clauses = text.split(|character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        character == separator && depth == 0
    });
    for clause in clauses {
        match clause.split_once(':') {
            Some((name, list)) => {
                let kind = KINDS
                    .into_iter()
                    .find(|kind| kind.name().eq_ignore_ascii_case(name))?;
                for item in list.split(':') {
                    parse_item(kind, item, max_array_size, &mut parsed.terms)?;
                }
            }
            None if without_state(clause).0.eq_ignore_ascii_case("singleton") => {
                parsed.terms.push(Dependency {
                    kind: DependencyKind::Singleton,
                    job: JobId(0),
                    tasks: DependencyScope::Job,
                    delay: Duration::ZERO,
                    progress: without_state(clause).1,
                });
            }
            // Bare ids are an old form, which knows no `?`.
            None if parsed.any => return None,
            None => parse_item(
                DependencyKind::AfterAny,
                clause,
                max_array_size,
                &mut parsed.terms,
            )?,
        }
    }
    Some(parsed)
}

/// Slurm takes back what it prints, such as `afterok:7(unfulfilled)`.
fn without_state(item: &str) -> (&str, DependencyState) {
    match item.strip_suffix(')').and_then(|rest| rest.split_once('(')) {
        Some((item, "failed")) => (item, DependencyState::Failed),
        Some((item, _)) => (item, DependencyState::Unfulfilled),
        None => (item, DependencyState::Unfulfilled),
    }
}

/// `7`, `7_2`, `7_*` or `7_[1-3,5]`, perhaps followed by `+MINUTES`.
fn parse_item(
    kind: DependencyKind,
    item: &str,
    max_array_size: u32,
    terms: &mut Vec<Dependency>,
) -> Option<()> {
    let (item, progress) = without_state(item);
    let positive = |digits: &str| digits.parse::<u32>().ok().filter(|number| *number > 0);
    let (item, minutes) = match item.split_once('+') {
        Some((item, minutes)) => (item, positive(minutes)?),
        None => (item, 0),
    };
    let (id, tasks) = item
        .split_once('_')
        .map_or((item, None), |(id, tasks)| (id, Some(tasks)));
    let (job, delay) = (JobId(positive(id)?), Duration::minutes(minutes.into()));
    let mut add = |tasks| {
        terms.push(Dependency {
            kind,
            job,
            tasks,
            delay,
            progress,
        })
    };
    match tasks {
        None => add(DependencyScope::Job),
        Some("*") => add(DependencyScope::WholeArray),
        Some(tasks) => match tasks.strip_prefix('[') {
            None => add(DependencyScope::Task(tasks.parse().ok()?)),
            Some(ranges) => {
                for range in ranges.strip_suffix(']')?.split(',') {
                    let (first, last) = range.split_once('-').unwrap_or((range, range));
                    let last = last.parse().ok().filter(|last| *last < max_array_size)?;
                    (first.parse().ok()?..=last).for_each(|task| add(DependencyScope::Task(task)));
                }
            }
        },
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reread(text: &str) -> Option<String> {
        parse(text, 10).map(|parsed| parsed.to_string().replace("(unfulfilled)", ""))
    }

    #[test]
    fn each_form_reads_as_its_terms() {
        for (text, terms) in [
            ("AfterOK:1:2,singleton", "afterok:1,afterok:2,singleton"),
            ("after:3+10?afterany:4_*", "after:3+10?afterany:4_*"),
            (
                "aftercorr:5_[1-2,4]",
                "aftercorr:5_1,aftercorr:5_2,aftercorr:5_4",
            ),
            ("6,7_1", "afterany:6,afterany:7_1"),
            ("afterok:8(failed)", "afterok:8(failed)"),
            ("0", ""),
        ] {
            assert_eq!(reread(text).as_deref(), Some(terms));
        }
    }

    #[test]
    fn malformed_text_is_refused() {
        for text in [
            "afterok",
            "afterok:",
            "afterok:0",
            "before:1",
            "after:1+0",
            "after:1_[10]",
            "afterok:1,afterok:2?afterok:3",
            "1?2",
            "afterok:$JOB",
        ] {
            assert_eq!(reread(text), None, "{text}");
        }
    }
}
