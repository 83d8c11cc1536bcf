//! The answer for a job whose script has an `srun` line that fails or waits.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::sentences::{Cause, Scene};
use super::{summary, words};
use crate::controller::job_steps::{StepOutcome, play};
use crate::model::command::{JobStep, Sharing};
use crate::model::config::MemoryRequest;
use crate::model::job::Job;
use crate::model::obstacle::step::{StepObstacle, StepResource};
use crate::model::option::JobOption;
use crate::model::scenario::Scenario;
use crate::view::{Answer, Finding};

const MOST_TOLD: usize = 6;

/// The step that an answer is about: the first that never runs, or else the first that waits.
pub fn trouble(outcomes: &[StepOutcome]) -> Option<(usize, u32, &StepObstacle)> {
    blocked(outcomes).min_by_key(|(.., obstacle)| matches!(obstacle, StepObstacle::Busy { .. }))
}

fn blocked(outcomes: &[StepOutcome]) -> impl Iterator<Item = (usize, u32, &StepObstacle)> {
    let numbered = outcomes.iter().enumerate();
    numbered.filter_map(|(index, outcome)| match outcome {
        StepOutcome::Blocked { started, obstacle } => Some((index, *started, obstacle)),
        _ => None,
    })
}

pub fn add(answer: &mut Answer, scenario: &Scenario, job: &Job, scene: &Scene) {
    let steps = scenario.steps_of(job);
    let outcomes = play(scene.config, job, steps);
    let unknown = steps
        .iter()
        .zip(&outcomes)
        .filter(|(_, outcome)| **outcome == StepOutcome::Unknown);
    let lines: Vec<u32> = unknown
        .map(|(step, _)| step.span.line)
        .take(MOST_TOLD)
        .collect();
    answer.caveats.extend((!lines.is_empty()).then(|| Finding {
        sentence: "An srun line is not held against the job where it has a shell variable, or an option that is not modelled for steps.".into(),
        lines,
        ..Finding::default()
    }));
    let Some(first @ (_, _, obstacle)) = trouble(&outcomes) else {
        return;
    };
    let cause = describe(first, steps, job, scene);
    let verb = if obstacle.waits() { "wait" } else { "fail" };
    answer.question = format!("Why does a step of job {} {verb}?", job.label());
    answer.reason = obstacle.message(job.id.0);
    answer.summary = summary::compose(&[words::sentence(&cause.clause)], &[cause.background]);
    let causes = blocked(&outcomes)
        .take(MOST_TOLD)
        .map(|one| describe(one, steps, job, scene));
    answer
        .chain
        .splice(..0, causes.map(|cause| cause.finding(scene)));
}

fn describe(
    (index, started, obstacle): (usize, u32, &StepObstacle),
    steps: &[JobStep],
    job: &Job,
    scene: &Scene,
) -> Cause {
    let step = &steps[index];
    let srun = format!("the srun on line {}", step.span.line);
    let (clause, option) = match obstacle {
        StepObstacle::Nodes { asked, total } => (
            format!("{srun} asks for {asked} nodes, and its job has {total}"),
            JobOption::Nodes,
        ),
        StepObstacle::Memory { asked, total } => (
            format!(
                "{srun} asks for {} on a node, and its job has {}",
                words::memory(*asked),
                words::memory(*total)
            ),
            JobOption::Mem,
        ),
        StepObstacle::MemoryNeverFree { asked, total } => (
            format!(
                "{srun} needs {} on a node and its job has {}, so it waits until the job ends",
                words::memory(*asked),
                words::memory(*total)
            ),
            JobOption::Mem,
        ),
        StepObstacle::Gres {
            kind,
            asked,
            total: 0,
        } => (
            format!("{srun} asks for {asked} {kind}, and its job has a node with none"),
            JobOption::Gres,
        ),
        StepObstacle::Gres { kind, asked, total } => (
            format!("{srun} asks for {asked} {kind} where its job has {total}"),
            JobOption::Gres,
        ),
        StepObstacle::Cpus {
            tasks,
            cpus_per_task,
            nodes,
            total,
        } => {
            let each = match cpus_per_task {
                1 => String::new(),
                _ => format!(" ({} of {cpus_per_task})", words::count(*tasks, "task")),
            };
            let cpus = u64::from(*tasks) * u64::from(*cpus_per_task);
            let nodes = words::count(*nodes, "node");
            (
                format!("{srun} needs {cpus} CPUs{each}, and its job has {total} on {nodes}"),
                JobOption::Ntasks,
            )
        }
        StepObstacle::Busy { resource, holders } => {
            return busy(&srun, started, *resource, (index, holders), steps, job);
        }
    };
    let cause = Cause::new(clause).at(step.span).at(scene.option(option));
    match obstacle {
        StepObstacle::Cpus { .. } => cause.because(system_cores(job, scene)),
        _ => cause,
    }
}

fn busy(
    srun: &str,
    started: u32,
    resource: StepResource,
    (index, holders): (usize, &[usize]),
    steps: &[JobStep],
    job: &Job,
) -> Cause {
    let mut lines: Vec<u32> = holders
        .iter()
        .map(|holder| steps[*holder].span.line)
        .collect();
    lines.dedup();
    let (count, step) = (lines.len(), &steps[index]);
    let clause = match started {
        0 => format!(
            "{srun} waits for {} {} to end",
            words::agree(count, "the step on line", "the steps on lines"),
            words::list(&lines)
        ),
        _ => format!(
            "{srun} runs only {started} of its {} steps at once",
            step.times
        ),
    };
    let takes_all = holders.iter().any(|holder| {
        let own = &steps[*holder];
        !own.exact && own.options.cpus_per_task.is_none() && !job.request.cpus_per_task_stated
    });
    let takes_over_memory = matches!(job.request.memory, Some(MemoryRequest::PerNode(_)))
        && [index]
            .iter()
            .chain(holders)
            .any(|own| steps[*own].options.memory.is_none());
    let takes_over_gres = [index]
        .iter()
        .chain(holders)
        .any(|own| steps[*own].options.gres == Default::default());
    let why = match resource {
        _ if takes_all || resource == StepResource::WholeNodes => {
            "Without --exact, a step takes all of its job's CPUs on its nodes."
        }
        StepResource::Memory if takes_over_memory => {
            "A step without --mem of its own takes all of its job's memory on its nodes."
        }
        StepResource::Memory => "Too little of the job's memory is left.",
        StepResource::Gres if takes_over_gres => {
            "A step without GRES of its own takes all of its job's."
        }
        StepResource::Gres => "Too few of the job's GRES are left.",
        _ => "Too few of the job's CPUs are left.",
    };
    let mut cause = Cause::new(clause).at(step.span);
    cause.spans.extend(
        holders
            .iter()
            .take(MOST_TOLD)
            .map(|holder| steps[*holder].span),
    );
    Cause {
        background: why.to_string(),
        ..cause
    }
}

/// Where a job with whole nodes lacks the cores that are kept for the system.
fn system_cores(job: &Job, scene: &Scene) -> Option<Cause> {
    let (node, share) = job.allocation()?.shares.by_node().next()?;
    let (name, shape) = (
        &scene.config.node(node).name,
        &scene.config.node(node).shape,
    );
    let (setting, span) = ["CoreSpecCount", "CpuSpecList"]
        .into_iter()
        .find_map(|setting| Some((setting, shape.origins.of(setting)?)))?;
    let kept = shape
        .cpus
        .checked_sub(share.cpus)
        .filter(|kept| *kept > 0)?;
    let is_whole = job.request.sharing == Sharing::Exclusive;
    let clause = format!(
        "of the {} CPUs of {name}, {setting} keeps {kept} for the system",
        shape.cpus
    );
    is_whole.then(|| Cause::new(clause).at(span))
}
