//! Fixes to a script's `srun` lines. Each is read back from the edited text, and held against the job again.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::controller::job_steps::{StepOutcome, play};
use crate::explain::job_steps::trouble;
use crate::model::arrange::Arrange;
use crate::model::command::JobStep;
use crate::model::config::MemoryRequest;
use crate::model::job::Job;
use crate::model::obstacle::step::StepObstacle;
use crate::model::option::JobOption;
use crate::playback::{Player, Rewrite};
use crate::syntax::catalog::Catalog;
use crate::syntax::commands::steps;
use crate::syntax::source::{self, Line};
use crate::view::{Remedy, RemedyKind};

const MOST_SHOWN: usize = 2;

/// The steps to edit, and the options to give each.
type StepEdit = (Vec<usize>, Vec<String>);

pub fn remedies(text: &str, player: &Player, job: &Job) -> Vec<Remedy> {
    let (config, steps) = (&player.controller().config, player.scenario.steps_of(job));
    let outcomes = play(config, job, steps);
    let Some((index, _, obstacle)) = trouble(&outcomes) else {
        return Vec::new();
    };
    let catalog = Catalog::load();
    let try_out = |(edited, options): StepEdit| {
        let mut lines: Vec<Line> = source::lines(text).collect();
        let mut replaced = BTreeMap::<u32, Vec<String>>::new();
        for step in edited.iter().rev().map(|index| &steps[*index]) {
            let old = lines.get((step.span.line as usize).checked_sub(1)?)?.text;
            let line = replaced
                .entry(step.span.line)
                .or_insert_with(|| [old.into()].into());
            line[0] = with_options(&line[0], step, &options)?;
        }
        for (number, new) in &replaced {
            lines[*number as usize - 1].text = &new[0];
        }
        let is_heading = |line: &Line| source::header(line.text).is_some();
        let (before, after) = lines.split_at(steps[index].span.line as usize);
        let start = before.iter().rposition(is_heading)? + 1;
        let end = before.len() + after.iter().position(is_heading).unwrap_or(after.len());
        let outcomes = play(config, job, &steps::read(catalog, &lines[start..end]));
        let runs = |index: &usize| outcomes.get(*index) == Some(&StepOutcome::Runs);
        edited.iter().all(runs).then_some(())?;
        let (place, effect) = match edited.len() {
            1 if steps[index].times == 1 => (
                format!("the srun on line {}", steps[index].span.line),
                "The step then starts at once.",
            ),
            _ => ("each of these steps".into(), "They then run side by side."),
        };
        Some(Remedy {
            summary: format!("Give {place} {}.", options.join(" ")),
            kind: RemedyKind::User,
            lines: replaced
                .values()
                .map(|line| line[0].trim().into())
                .collect(),
            effect: effect.into(),
            scenario: Rewrite {
                replaced,
                cut: None,
            }
            .apply(text, &[]),
            job: format!("{}", job.label()),
            start: job.times.start?.0,
            delays: Vec::new(),
        })
    };
    let mut found = Vec::<Remedy>::new();
    for choices in candidates(index, obstacle, steps, job) {
        found.extend(choices.into_iter().find_map(try_out));
    }
    found.truncate(MOST_SHOWN);
    found
}

/// Of each list, only the first that works is shown.
fn candidates(
    index: usize,
    obstacle: &StepObstacle,
    steps: &[JobStep],
    job: &Job,
) -> Vec<Vec<StepEdit>> {
    let own = |option: String| Vec::from([(Vec::from([index]), Vec::from([option]))]);
    match obstacle {
        StepObstacle::Nodes { total, .. } => [own(format!("--nodes={total}"))].into(),
        StepObstacle::Memory { total, .. } | StepObstacle::MemoryNeverFree { total, .. } => {
            [own(format!("--mem={total}M"))].into()
        }
        StepObstacle::Gres { total: 0, .. } => [own("--gres=none".into())].into(),
        StepObstacle::Gres { kind, total, .. } => {
            let (per_node, in_all) = (
                own(format!("--gres={kind}:{total}")),
                own(format!("--gpus={total}")),
            );
            [[per_node, in_all].concat()].into()
        }
        StepObstacle::Cpus {
            tasks,
            cpus_per_task,
            total,
            ..
        } => {
            let fewer = [
                ("--ntasks", total / cpus_per_task),
                ("--cpus-per-task", total / tasks),
            ];
            let fewer = fewer.into_iter().filter(|(_, count)| *count > 0);
            fewer
                .map(|(name, count)| own(format!("{name}={count}")))
                .collect()
        }
        StepObstacle::Busy { holders, .. } => {
            // Those that are meant to run together: from one `wait` or step in the foreground to the next.
            let rest = steps[index..]
                .windows(2)
                .take_while(|pair| pair[0].in_background && !pair[1].follows_wait);
            let mut all: Vec<usize> = holders
                .iter()
                .copied()
                .chain(index..=index + rest.count())
                .collect();
            all.arrange();
            all.dedup();
            let nodes = job.allocation().map_or(1, |held| held.nodes.len() as u64);
            let on_a_node = all
                .iter()
                .map(|index| u64::from(steps[*index].times))
                .sum::<u64>()
                .div_ceil(nodes);
            let exact = all
                .iter()
                .any(|index| !steps[*index].exact)
                .then(|| "--exact".into());
            let memory = match job.request.memory {
                Some(MemoryRequest::PerNode(size @ 1..)) => {
                    Some(format!("--mem={}M", size / on_a_node))
                }
                _ => None,
            };
            let gres = job
                .request
                .gres
                .first()
                .map(|gres| format!("--gres={}:1", gres.kind));
            let shares = [
                [None, None],
                [memory.clone(), None],
                [None, gres.clone()],
                [memory, gres],
            ];
            let parted = shares.into_iter().map(|more| {
                (
                    all.clone(),
                    exact
                        .clone()
                        .into_iter()
                        .chain(more.into_iter().flatten())
                        .collect(),
                )
            });
            [
                parted.collect(),
                [(all.clone(), ["--overlap".into()].into())].into(),
            ]
            .into()
        }
    }
}

/// The line with these options in place of the step's own of their kind. `None` if those are on another line.
fn with_options(line: &str, step: &JobStep, options: &[String]) -> Option<String> {
    let kind = |name: &str| {
        JobOption::named(name).map(|option| match option {
            JobOption::MemPerCpu => JobOption::Mem,
            JobOption::Gpus | JobOption::GpusPerNode | JobOption::GpusPerTask => JobOption::Gres,
            _ => option,
        })
    };
    let kinds: Vec<JobOption> = options
        .iter()
        .filter_map(|option| kind(option.split('=').next()?))
        .collect();
    let mut line = String::from(line);
    for given in step
        .options
        .given
        .iter()
        .rev()
        .filter(|given| kind(given.name).is_some_and(|own| kinds.contains(&own)))
    {
        let part = (given.span.start as usize).checked_sub(1)?..given.span.end as usize;
        line.get(part.clone())
            .filter(|_| given.span.line == step.span.line)?;
        line.replace_range(part, "");
    }
    let end = step.span.end as usize;
    line.get(..end).filter(|start| start.ends_with("srun"))?;
    let new = options
        .iter()
        .filter(|option| !(step.exact && *option == "--exact"));
    line.insert_str(
        end,
        &new.flat_map(|option| [" ", option]).collect::<String>(),
    );
    Some(line)
}
