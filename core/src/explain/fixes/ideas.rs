//! What might start a job earlier.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

pub use super::dials::Dial;
use super::request::{Edit, Value, Way};
use super::trial::Ground;
use super::{dials, settings};
use crate::controller::Controller;
use crate::explain::sentences::{Cause, Lever};
use crate::model::command::{Action, GivenOption, JobOptions};
use crate::model::ids::JobLabel;
use crate::model::reason::Reason;
use crate::model::sets::NodeSet;
use crate::syntax;
use crate::view::RemedyKind;

/// The options that a job can do without and still be the same job.
const DISPENSABLE: [&str; 31] = [
    "--oversubscribe",
    "--exclusive",
    "--constraint",
    "--nodelist",
    "--exclude",
    "--contiguous",
    "--switches",
    "--segment",
    "--spread-job",
    "--reservation",
    "--dependency",
    "--begin",
    "--deadline",
    "--nice",
    "--qos",
    "--account",
    "--gres-flags",
    "--ntasks-per-socket",
    "--ntasks-per-core",
    "--threads-per-core",
    "--sockets-per-node",
    "--cores-per-socket",
    "--extra-node-info",
    "--hint",
    "--mincpus",
    "--tmp",
    "--distribution",
    "--core-spec",
    "--mem",
    "--mem-per-cpu",
    "--mem-per-gpu",
];
/// Of partitions, accounts and QOS each.
const MOST_ALTERNATIVES: usize = 8;

#[derive(Clone, Debug)]
pub struct Idea {
    /// Once one idea on a topic works, the others are not tried.
    pub topic: String,
    pub summary: String,
    pub kind: RemedyKind,
    pub cost: Cost,
    pub change: Change,
    /// An administrator also puts the job at the head of the queue.
    pub goes_first: bool,
    /// It is tried only if nothing simpler works.
    pub is_last_resort: bool,
}

/// What the user gives up, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// The answer points at the very thing that changes.
    TheCause,
    Convenience,
    Resources,
    /// The job is submitted again unchanged, which leaves the cause in place.
    PlaceInQueue,
}

#[derive(Clone, Debug)]
pub enum Change {
    Commands(Vec<String>),
    Options(Vec<Edit>, Way),
    Lower(Dial, Way),
    /// The lines that replace lines of the scenario, and those of them to show.
    File(BTreeMap<u32, Vec<String>>, Vec<String>),
}

impl Idea {
    pub fn new(kind: RemedyKind, summary: String, change: Change) -> Self {
        Self {
            topic: summary.clone(),
            summary,
            kind,
            cost: Cost::TheCause,
            change,
            goes_first: false,
            is_last_resort: false,
        }
    }

    pub fn way(&self) -> Option<Way> {
        match self.change {
            Change::Options(_, way) | Change::Lower(_, way) => Some(way),
            _ => None,
        }
    }
}

/// In the order in which to try them.
pub fn gather(ground: &Ground, causes: &[Cause]) -> Vec<Idea> {
    let ways = ways(ground);
    let mut ideas = Vec::new();
    let unchanged = ways
        .iter()
        .filter(|way| **way != Way::Update && ground.job.is_some());
    ideas.extend(unchanged.map(|way| Idea {
        cost: Cost::PlaceInQueue,
        ..Idea::new(
            RemedyKind::User,
            "submit it again as it is".into(),
            Change::Options(Vec::new(), *way),
        )
    }));
    let mut levers: Vec<&Lever> = Vec::new();
    for lever in causes.iter().flat_map(|cause| &cause.levers) {
        if !levers.contains(&lever) {
            levers.push(lever);
        }
    }
    let rewordings = [
        option_levers(&levers, ground),
        drops(ground, causes),
        alternatives(ground),
    ]
    .concat();
    let reword = |(summary, cost, edits): &Rewording| -> Vec<Idea> {
        ways.iter()
            .map(|way| Idea {
                cost: *cost,
                ..Idea::new(
                    RemedyKind::User,
                    summary.clone(),
                    Change::Options(edits.clone(), *way),
                )
            })
            .collect()
    };
    ideas.extend(rewordings.iter().flat_map(reword));
    for dial in dials::gather(ground, causes) {
        let idea = |way: &Way| Idea {
            topic: dial.topic(),
            cost: dial.cost,
            ..Idea::new(
                RemedyKind::User,
                "ask for".into(),
                Change::Lower(dial.clone(), *way),
            )
        };
        ideas.extend(ways.iter().map(idea));
    }
    let from_the_front: Vec<Idea> = ideas
        .iter()
        .filter(|idea| ground.job.is_some() && idea.way() != Some(Way::WholeArray))
        .skip(1)
        .map(with_priority)
        .collect();
    ideas.extend(
        levers
            .iter()
            .filter_map(|lever| command_lever(lever, ground)),
    );
    ideas.extend(all_back_in_service(ground));
    let first = Idea::new(
        RemedyKind::Administrator,
        "put it at the head of the queue".into(),
        Change::Commands(Vec::new()),
    );
    ideas.extend(ground.job.map(|_| Idea {
        goes_first: true,
        cost: Cost::Convenience,
        ..first
    }));
    ideas.extend(from_the_front);
    ideas.extend(settings::gather(ground, &levers));
    ideas
}

/// The command that gives a job the highest priority in the queue.
pub fn first_in_queue(controller: &Controller, label: JobLabel) -> Option<String> {
    let job = controller.jobs.find(label).filter(|job| job.priority > 0)?;
    let others = controller
        .jobs
        .pending()
        .filter(|other| !job.parts().any(|part| part == other.id));
    let highest = others
        .flat_map(|other| other.partition_priorities.iter().chain([&other.priority]))
        .max()?;
    let whole = job.het.map_or(label, |het| JobLabel::Plain(het.leader));
    // Others go on ageing, and a priority that is set by hand does not.
    let lead = controller.config.priority.weights.age.saturating_add(1);
    Some(format!(
        "scontrol update JobId={whole} Priority={}",
        highest.checked_add(lead)?
    ))
}

/// For a job that needs more than any one of them.
fn all_back_in_service(ground: &Ground) -> Option<Idea> {
    let (controller, config) = (&ground.controller, &ground.controller.config);
    let job = controller.jobs.find(ground.job?)?;
    let mut nodes: NodeSet = job
        .partitions
        .iter()
        .flat_map(|id| config.partition(*id).nodes.iter())
        .collect();
    nodes -= &controller.available;
    let names = config.hostlist(&nodes);
    let command = format!("scontrol update NodeName={names} State=RESUME");
    let idea = Idea::new(
        RemedyKind::Administrator,
        format!("put {names} back in service"),
        Change::Commands([command].into()),
    );
    (!nodes.is_empty()).then_some(Idea {
        is_last_resort: true,
        ..idea
    })
}

fn with_priority(idea: &Idea) -> Idea {
    let summary = format!("put it at the head of the queue, and {}", idea.summary);
    Idea {
        topic: format!("first, {}", idea.topic),
        summary,
        kind: RemedyKind::Administrator,
        goes_first: true,
        is_last_resort: true,
        ..idea.clone()
    }
}

fn ways(ground: &Ground) -> Vec<Way> {
    let is_held = |label| {
        ground
            .controller
            .jobs
            .find(label)
            .is_some_and(|job| matches!(job.reason, Reason::JobHeldUser | Reason::JobHeldAdmin))
    };
    match ground.job {
        None => [Way::Resubmit].into(),
        // A hold is meant, and is lifted by whoever may.
        Some(label) if is_held(label) => Vec::new(),
        Some(JobLabel::ArrayTask(array, _))
            if ground
                .controller
                .jobs
                .array(array)
                .is_some_and(|array| array.started > 0) =>
        {
            [Way::Update, Way::Resubmit, Way::WholeArray].into()
        }
        Some(_) => [Way::Update, Way::Resubmit].into(),
    }
}

type Rewording = (String, Cost, Vec<Edit>);

fn set(option: &'static str, value: &str) -> Edit {
    Edit {
        part: None,
        option,
        value: Value::Text(value.into()),
    }
}

fn option_levers(levers: &[&Lever], ground: &Ground) -> Vec<Rewording> {
    let rewording = |lever: &&Lever| {
        let Lever::Option(text) = lever else {
            return None;
        };
        let Action::Submit(submission) =
            syntax::parse_command(&ground.scenario, 0, &format!("sbatch {text}"))?.action
        else {
            return None;
        };
        let edit = |given: &GivenOption| Edit {
            part: None,
            option: given.name,
            value: given.value.clone().map_or(Value::Flag, Value::Text),
        };
        Some((
            format!("use {text}"),
            Cost::TheCause,
            submission.parts.first()?.given.iter().map(edit).collect(),
        ))
    };
    levers.iter().filter_map(rewording).collect()
}

/// The request without the types of its GPUs.
fn any_model(options: &JobOptions, part: usize) -> Option<Rewording> {
    let untyped = |given: &GivenOption| {
        let value = given
            .value
            .as_ref()
            .filter(|_| given.name == "--gres" || given.name.starts_with("--gpus"))?;
        let is_no_type = |(place, field): &(usize, &str)| {
            (*place == 0 && given.name == "--gres")
                || field.starts_with(|first: char| first.is_ascii_digit()) && *place > 0
                || field.parse::<u64>().is_ok()
        };
        let item = |item: &str| {
            item.split(':')
                .enumerate()
                .filter(is_no_type)
                .map(|(_, field)| field)
                .collect::<Vec<_>>()
                .join(":")
        };
        let plain = value.split(',').map(item).collect::<Vec<_>>().join(",");
        (plain != *value).then_some((given.name, plain))
    };
    let (option, plain) = options.given.iter().find_map(untyped)?;
    Some((
        format!("take any type: {option}={plain}"),
        Cost::Convenience,
        [Edit {
            part: Some(part),
            ..set(option, &plain)
        }]
        .into(),
    ))
}

fn command_lever(lever: &Lever, ground: &Ground) -> Option<Idea> {
    let (kind, summary, line) = match lever {
        Lever::User { summary, command } => {
            (RemedyKind::User, summary, ground.request.typed(command))
        }
        Lever::Administrator { summary, command } => {
            (RemedyKind::Administrator, summary, command.clone())
        }
        Lever::Option(_) | Lever::Setting { .. } => return None,
    };
    let mut lines: Vec<String> = line.lines().map(String::from).collect();
    if ground.job.is_none() {
        lines.extend(ground.request.commands(&[], Way::Resubmit, ground)?);
    }
    Some(Idea::new(
        kind,
        summary.trim_end_matches('.').into(),
        Change::Commands(lines),
    ))
}

fn drops(ground: &Ground, causes: &[Cause]) -> Vec<Rewording> {
    let mut rewordings = Vec::new();
    for (index, part) in ground.request.parts.iter().enumerate() {
        rewordings.extend(any_model(part, index));
        let has = |name| part.given.iter().any(|given| given.name == name);
        let is_implied = |given: &GivenOption| {
            matches!(given.name, "--nodes" | "--ntasks-per-node") && has("--ntasks")
        };
        for given in part
            .given
            .iter()
            .filter(|given| DISPENSABLE.contains(&given.name) || is_implied(given))
        {
            let is_blamed = causes.iter().any(|cause| cause.spans.contains(&given.span));
            let cost = match given.name {
                "--mem" | "--mem-per-cpu" | "--mem-per-gpu" | "--mincpus" | "--tmp" => {
                    Cost::Resources
                }
                _ if is_blamed => Cost::TheCause,
                _ => Cost::Convenience,
            };
            let edit = |option: &'static str, value| Edit {
                part: Some(index),
                option,
                value,
            };
            let dropped = edit(given.name, Value::Dropped);
            if let ("--constraint", Some(features), false) =
                (given.name, &given.value, has("--prefer"))
            {
                let edits = [
                    dropped.clone(),
                    edit("--prefer", Value::Text(features.clone())),
                ];
                rewordings.push((
                    format!("use --prefer={features} in place of --constraint"),
                    cost,
                    edits.into(),
                ));
            }
            rewordings.push((
                format!("drop {}{}", given.name, dials::of_part(ground, index)),
                cost,
                [dropped].into(),
            ));
        }
    }
    rewordings
}

/// The other partitions, and the user's other accounts and QOS.
fn alternatives(ground: &Ground) -> Vec<Rewording> {
    let (controller, options) = (&ground.controller, &ground.request.parts[0]);
    let directory = &controller.accounting.directory;
    let member = directory.members.get(&*ground.request.user);
    let associations = || member.iter().flat_map(|member| &member.associations);
    let partitions = controller
        .config
        .partitions
        .iter()
        .filter(|partition| !partition.hidden)
        .map(|partition| partition.name.clone());
    let accounts = associations().map(|id| directory.association(*id).account.to_string());
    let qos = associations().flat_map(|id| directory.qos_names(&directory.granted_qos(*id)));
    let mut rewordings = Vec::new();
    let mut offer = |option: &'static str, mut names: Vec<String>, present: Option<&String>| {
        names.sort();
        names.dedup();
        let others = names
            .iter()
            .filter(|name| names.len() > 1 && Some(*name) != present)
            .take(MOST_ALTERNATIVES);
        rewordings.extend(others.map(|name| {
            (
                format!("use {option}={name}"),
                Cost::Convenience,
                [set(option, name)].into(),
            )
        }));
    };
    let default = controller
        .config
        .default_partition
        .map(|id| &controller.config.partition(id).name);
    offer(
        "--partition",
        partitions.collect(),
        options.partitions.first().or(default),
    );
    offer("--qos", qos.collect(), options.qos.as_ref());
    offer("--account", accounts.collect(), options.account.as_ref());
    rewordings
}
