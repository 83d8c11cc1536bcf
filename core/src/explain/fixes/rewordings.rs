//! Options of a job that might be dropped, or given another value.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::Cost;
use super::baseline::Baseline;
use super::candidate::FixCandidate;
use super::request::OptionEdit;
use crate::explain::sentences::FixHint;
use crate::model::arrange::Arrange;
use crate::model::command::{GivenOption, JobOptions, OptionValue};
use crate::model::config::{Access, Partition};
use crate::model::option::{Dropping, JobOption};

/// Of partitions, accounts and QOS each.
const MOST_ALTERNATIVES: usize = 8;

pub fn gather(ground: &Baseline, levers: &[&FixHint]) -> Vec<FixCandidate> {
    let levers = levers.iter();
    let mut ideas = Vec::from_iter(levers.filter_map(|lever| of_lever(lever)));
    ideas.extend(alternatives(ground));
    for (index, part) in ground.request.parts.iter().enumerate() {
        ideas.extend(any_model(part, index));
        for given in &part.given {
            ideas.extend(without(given, index, ground));
        }
    }
    ideas
}

fn of_lever(lever: &FixHint) -> Option<FixCandidate> {
    let FixHint::Option(option, value) = lever else {
        return None;
    };
    let (text, value) = match value {
        Some(value) => (
            format!("use {option}={value}"),
            OptionValue::Text(value.clone()),
        ),
        None => (format!("use {option}"), OptionValue::Flag),
    };
    let edit = OptionEdit {
        part: None,
        option: *option,
        value,
    };
    Some(FixCandidate::rewording(text, Cost::TheCause, [edit].into()))
}

/// The request without the types of its GPUs.
fn any_model(options: &JobOptions, part: usize) -> Option<FixCandidate> {
    let untyped = |given: &GivenOption| {
        let option = given.option()?;
        let is_named = option == JobOption::Gres;
        let value = given
            .value
            .as_ref()
            .filter(|_| is_named || JobOption::GPUS.contains(&option))?;
        let item = |item: &str| {
            let is_count = |field: &str| {
                field
                    .trim_end_matches(['K', 'M', 'G'])
                    .parse::<u64>()
                    .is_ok()
            };
            let fields = item.split(':').enumerate();
            let kept = fields.filter(|(place, field)| is_named && *place == 0 || is_count(field));
            kept.map(|(_, field)| field).collect::<Vec<_>>().join(":")
        };
        let plain = value.split(',').map(item).collect::<Vec<_>>().join(",");
        (plain != *value).then_some((option, plain))
    };
    let (option, plain) = options.given.iter().find_map(untyped)?;
    let text = format!("take any type: {option}={plain}");
    let edit = OptionEdit::set(Some(part), option, plain);
    Some(FixCandidate::rewording(
        text,
        Cost::Convenience,
        [edit].into(),
    ))
}

fn without(given: &GivenOption, index: usize, ground: &Baseline) -> Vec<FixCandidate> {
    let others = &ground.request.parts[index].given;
    let has = |option| others.iter().any(|other| other.option() == Some(option));
    let Some(option) = given.option() else {
        return Vec::new();
    };
    let is_implied =
        matches!(option, JobOption::Nodes | JobOption::NtasksPerNode) && has(JobOption::Ntasks);
    let is_essential = option.row().dropping == Some(Dropping::Essential);
    let cost = match option.row().dropping {
        Some(Dropping::Essential) if ground.job().is_none() && ground.blames(given.span) => {
            Cost::Resources
        }
        Some(Dropping::Risky) => Cost::Resources,
        Some(Dropping::Essential) | None if !is_implied => return Vec::new(),
        _ if ground.blames(given.span) && !is_implied => Cost::TheCause,
        _ => Cost::Convenience,
    };
    let dropped = OptionEdit {
        part: Some(index),
        option,
        value: OptionValue::Dropped,
    };
    let features = given
        .value
        .as_ref()
        .filter(|_| option == JobOption::Constraint && !has(JobOption::Prefer));
    let preferring = features.map(|features| {
        let preferred = OptionEdit::set(Some(index), JobOption::Prefer, features.clone());
        let text = format!("use {}={features} in place of {option}", JobOption::Prefer);
        FixCandidate::rewording(text, cost, [dropped.clone(), preferred].into())
    });
    let text = format!("drop {option}{}", ground.request.of_part(index));
    let mut dropping = FixCandidate::rewording(text, cost, [dropped].into());
    dropping.is_last_resort = is_essential;
    preferring.into_iter().chain([dropping]).collect()
}

/// The other partitions, and the user's other accounts and QOS.
fn alternatives(ground: &Baseline) -> Vec<FixCandidate> {
    let (controller, options) = (&ground.controller, &ground.request.parts[0]);
    let (config, directory) = (&controller.config, &controller.accounting.directory);
    let member = directory.members.get(&*ground.request.user);
    let associations = || member.iter().flat_map(|member| &member.associations);
    let partitions = config
        .partitions
        .iter()
        .filter(|partition| !partition.hidden && is_open(partition, ground))
        .map(|partition| partition.name.clone());
    let accounts = associations().map(|id| directory.association(*id).account.to_string());
    let qos = associations().flat_map(|id| directory.qos_names(&directory.granted_qos(*id)));
    let mut ideas = Vec::new();
    let mut offer = |option: JobOption, mut names: Vec<String>, present: Option<&String>| {
        names.arrange();
        names.dedup();
        let is_choice = names.len() > 1 || present.is_some();
        let others = names
            .iter()
            .filter(|name| is_choice && Some(*name) != present)
            .take(MOST_ALTERNATIVES);
        ideas.extend(others.map(|name| {
            let edit = OptionEdit::set(None, option, name.clone());
            FixCandidate::rewording(
                format!("use {option}={name}"),
                Cost::Convenience,
                [edit].into(),
            )
        }));
    };
    let default = config
        .default_partition
        .map(|id| &config.partition(id).name);
    let partition = options.partitions.first().or(default);
    offer(JobOption::Partition, partitions.collect(), partition);
    offer(JobOption::Qos, qos.collect(), options.qos.as_ref());
    offer(
        JobOption::Account,
        accounts.collect(),
        options.account.as_ref(),
    );
    ideas
}

/// The owner is known to be let in. A replay can't show that where accounts or groups are not known.
fn is_open(partition: &Partition, ground: &Baseline) -> bool {
    let (controller, options) = (&ground.controller, &ground.request.parts[0]);
    let is_checked = controller.config.accounting.enforce_associations;
    let admits = |access: &Access, name: &Option<String>| match (access, name) {
        (Access::All, _) => true,
        (Access::Allow(names), Some(name)) => names.contains(name),
        (Access::Deny(names), Some(name)) => !names.contains(name),
        (_, None) => is_checked,
    };
    let job = ground.job().and_then(|label| controller.jobs.find(label));
    admits(&partition.accounts, &options.account)
        && admits(&partition.qos_access, &options.qos)
        && job.is_none_or(|job| ground.scenario.shows_access(job, partition))
}
