//! The `state` section, with which a scenario begins mid-way.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::commands::{CommandReader, words};
use super::conf::{last, node_state, records};
use super::reader::{Field, Reader};
use super::source::{self, Line, is_blank};
use super::values::*;
use super::when::instant;
use crate::model::arrange::Arrange;
use crate::model::command::{Action, Command, ReservationCommand};
use crate::model::config::{Config, NodeShape};
use crate::model::ids::{JobId, JobLabel};
use crate::model::scenario::{Charged, HeldGres, Holding, PastUsage, StartJob, StartState};
use crate::model::sets::CoreSet;
use crate::model::time::Duration;

const HOLDING_STATES: [&str; 3] = ["RUNNING", "CONFIGURING", "SUSPENDED"];
const JOB_STATES: [&str; 12] = [
    "CONFIGURING",
    "COMPLETING",
    "PENDING",
    "RUNNING",
    "SUSPENDED",
    "COMPLETED",
    "CANCELLED",
    "FAILED",
    "TIMEOUT",
    "NODE_FAIL",
    "PREEMPTED",
    "DEADLINE",
];

/// A job's lines, before the clock is known.
#[derive(Default)]
struct Entry {
    fields: Vec<Field>,
    submission: Option<Command>,
    holdings: Vec<Holding>,
}

pub fn read(lines: &mut CommandReader, section: &[Line]) -> StartState {
    let (mut state, mut entries) = (StartState::default(), Vec::<Entry>::new());
    for statement in source::statements(section, words::without_comment) {
        if lines.reader.excess.is_some() {
            return state;
        }
        let first_word = source::trim(&statement.text).split(is_blank).next();
        if first_word.is_some_and(|word| word.contains('=')) {
            let pairs = records::record(lines.reader, &statement).unwrap_or_default();
            let fields = lines.reader.fields("state", pairs);
            if let [nodes, .., cores] = &fields[..]
                && (nodes.name, cores.name) == ("NodeName", "CoreIDs")
            {
                reserved_cores(lines.reader, lines.config, [nodes, cores], &mut state);
                continue;
            }
            record(lines.reader, lines.config, fields, &mut state, &mut entries);
            continue;
        }
        let Some(command) = lines.read(&statement) else {
            continue;
        };
        match (&command.action, entries.last_mut()) {
            (Action::Submit(_), Some(entry @ Entry { submission: None, .. })) => entry.submission = Some(command),
            (Action::Accounts(_) | Action::Reservation(_), _) => state.setup.push(command),
            (Action::Refused(_), _) => {}
            _ => lines.reader.error(command.span, "Here a command may only set up accounts and reservations, or follow a `JobId=` line as its `sbatch`."),
        }
    }
    choose_cores(lines.config, &mut entries);
    let jobs = entries
        .into_iter()
        .filter_map(|entry| job(lines.reader, lines.config, &state, entry));
    state.jobs = jobs.collect();
    state.jobs.arrange_by_key(|job| job.id);
    state.jobs.dedup_by(|again, first| {
        if again.id == first.id {
            lines.reader.error(
                again.span,
                format!("Job {} is listed twice. The first counts.", first.id),
            );
        }
        again.id == first.id
    });
    state.next_job_id = state
        .next_job_id
        .max(state.jobs.last().map(|job| JobId(job.id.0 + 1)));
    state
}

/// A line such as `NodeName=n1 CoreIDs=0-3`, which belongs to the reservation above it.
fn reserved_cores(
    reader: &mut Reader,
    config: &Config,
    [nodes, cores]: [&Field; 2],
    state: &mut StartState,
) {
    let change = state
        .setup
        .last_mut()
        .and_then(|command| match &mut command.action {
            Action::Reservation(change) => Some(Rc::make_mut(change)),
            _ => None,
        });
    let Some(ReservationCommand::Create(options)) = change else {
        return reader.error(
            cores.span,
            "`CoreIDs` belongs below a `scontrol create reservation`.",
        );
    };
    let named = reader.known_nodes(config, nodes);
    reader.spend_names(named.len() / 2, nodes.span);
    for node in named.iter() {
        let ids = reader.check(
            cores,
            indexes(&cores.value, config.node(node).shape.cores()),
        );
        let held = ids.map(|ids| ids.into_iter().map(|id| id as usize).collect());
        options.held_cores.extend(held.map(|held| (node, held)));
    }
}

fn record(
    reader: &mut Reader,
    config: &Config,
    fields: Vec<Field>,
    state: &mut StartState,
    entries: &mut Vec<Entry>,
) {
    let Some(head) = fields.first() else {
        return;
    };
    match (head.name, entries.last_mut()) {
        ("JobId", _) => entries.push(Entry { fields, ..Entry::default() }),
        ("NodeName", _) => {
            let condition = node_state(reader, &fields);
            let nodes = reader.known_nodes(config, head);
            reader.spend_names(nodes.len() / 2, head.span);
            if let Some(active) = last(&fields, "ActiveFeatures") {
                state.active_features.push((nodes.clone(), names(&active.value)));
            }
            if last(&fields, "State").is_some() || last(&fields, "ActiveFeatures").is_none() {
                state.nodes.extend(nodes.iter().map(|node| (node, condition.clone())));
            }
        }
        ("Nodes", Some(entry)) => {
            let nodes = reader.known_nodes(config, head);
            // `ALL` and node sets are short to write and long to hold.
            reader.spend_names(nodes.len() / 2, head.span);
            for node in nodes.iter() { let held = holding(reader, &config.node(node).shape, &fields);
                entry.holdings.push(Holding { node, ..held });
            }
        }
        ("Now" | "NextJobId", _) => {
            state.now = value(reader, &fields, "Now", instant).unwrap_or(state.now);
            state.next_job_id = value(reader, &fields, "NextJobId", job_id).or(state.next_job_id);
        }
        ("Account" | "QOS", _) => state.usage.push(past_usage(reader, &fields)),
        ("LicenseName", _) => match config.licences.iter().position(|(name, _)| *name == head.value) {
            Some(licence) => state.licences_elsewhere.extend(value(reader, &fields, "Used", count).map(|used: u32| (licence, used))),
            None => reader.error(head.span, format!("`Licenses` in slurm.conf lacks {}.", head.value)),
        },
        _ => reader.error(head.span, "A line here begins with `Now=`, `NodeName=`, `Account=`, `QOS=`, `LicenseName=` or `JobId=`, or after a job with `Nodes=`."),
    }
}

fn value<T>(
    reader: &mut Reader,
    fields: &[Field],
    name: &str,
    read: impl FnOnce(&str) -> Parsed<T>,
) -> Option<T> {
    let field = last(fields, name)?;
    reader.check(field, read(&field.value))
}

fn past_usage(reader: &mut Reader, fields: &[Field]) -> PastUsage {
    let text = |name| last(fields, name).map(|field| field.value.clone());
    let name = fields[0].value.to_ascii_lowercase();
    let minutes = |item: &str| match item.split_once('=') {
        Some((name, amount)) => Ok((name.to_ascii_lowercase(), decimal(amount)?)),
        None => expected("`resource=minutes`, such as cpu=600", item),
    };
    PastUsage {
        span: fields[0].span,
        owner: match fields[0].name {
            "QOS" => Charged::Qos(name),
            _ => Charged::Association {
                account: name,
                user: text("User"),
                partition: text("Partition"),
            },
        },
        billed: value(reader, fields, "RawUsage", decimal),
        wall_minutes: value(reader, fields, "GrpWallRaw", decimal),
        resource_minutes: value(reader, fields, "GrpTRESRaw", |list| {
            items(list).map(minutes).collect()
        })
        .unwrap_or_default(),
    }
}

fn job_id(text: &str) -> Parsed<JobId> {
    match number(text)? {
        id @ 1..0xf000_0000 => Ok(JobId(id)),
        _ => expected("a job's id", text),
    }
}

fn holding(reader: &mut Reader, shape: &NodeShape, fields: &[Field]) -> Holding {
    let (threads, mut cores) = (shape.threads_per_core, CoreSet::default());
    // `scontrol` numbers every thread, even where `CPUs=` counts only cores.
    let ids = value(reader, fields, "CPU_IDs", |text| {
        indexes(text, shape.cores() * threads)
    });
    ids.iter()
        .flatten()
        .for_each(|id| cores.insert((id / threads) as usize));
    let in_cores = ids.map(|_| cores.ones().count() as u32 * shape.cpus_per_core());
    Holding {
        cpus: value(reader, fields, "CPUs", number)
            .or(in_cores)
            .unwrap_or(shape.cpus)
            .min(shape.cpus),
        cores,
        memory: value(reader, fields, "Mem", memory).unwrap_or(0),
        gres: value(reader, fields, "GRES", held_gres).unwrap_or_default(),
        ..Holding::default()
    }
}

/// As `scontrol -d` writes it: `gpu:a100:2(IDX:0-1)`, `shard:3(0/4,3/4)` or `nic(CNT:2)`.
fn held_gres(text: &str) -> Parsed<Vec<HeldGres>> {
    let item = |item: &str| {
        let (head, detail) = item
            .trim_end_matches(')')
            .split_once('(')
            .unwrap_or((item, ""));
        let mut parts: Vec<&str> = head.split(':').collect();
        let stated = parts[1..].last().and_then(|last| count::<u64>(last).ok());
        parts.truncate(parts.len() - usize::from(stated.is_some()));
        let mut held = HeldGres {
            name: parts[0].into(),
            model: parts.get(1).map(|model| String::from(*model)),
            ..HeldGres::default()
        };
        if let Some(list) = detail.strip_prefix("IDX:").filter(|list| *list != "N/A") {
            held.devices = indexes(list, super::limits::DEVICES_PER_NODE as u32)?
                .into_iter()
                .map(|index| (index, 1))
                .collect();
        } else if detail.contains('/') && !detail.contains(':') {
            let shares = items(detail).map(|share| {
                number::<u32>(share.split('/').next().unwrap_or(share)).map(u64::from)
            });
            held.devices = (0..)
                .zip(shares.collect::<Parsed<Vec<u64>>>()?)
                .filter(|(_, share)| *share > 0)
                .collect();
        }
        let counted = detail.strip_prefix("CNT:").map(count).transpose()?;
        held.count = stated
            .or(counted)
            .unwrap_or((held.devices.len() as u64).max(1))
            .min(1 << 44);
        if let [(_, share)] = &mut held.devices[..] {
            *share = held.count;
        }
        Ok(held)
    };
    outside_brackets(text).map(item).collect()
}

/// Where only a count is known, gives the lowest cores that are free.
fn choose_cores(config: &Config, entries: &mut [Entry]) {
    let mut taken = vec![
        CoreSet::default();
        if entries.is_empty() {
            0
        } else {
            config.nodes.len()
        }
    ];
    let is_leaving = |entry: &Entry| {
        last(&entry.fields, "JobState").is_some_and(|state| is_any(&state.value, &["COMPLETING"]))
    };
    let mut holdings: Vec<&mut Holding> = entries
        .iter_mut()
        .filter(|entry| !is_leaving(entry))
        .flat_map(|entry| &mut entry.holdings)
        .collect();
    holdings.arrange_by_key(|held| held.cores.is_clear());
    for held in holdings {
        let (shape, taken) = (&config.node(held.node).shape, &mut taken[held.node.index()]);
        if held.cores.is_clear() {
            let all = 0..shape.cores() as usize;
            let free_first = all
                .clone()
                .filter(|core| !taken.contains(*core))
                .chain(all.filter(|core| taken.contains(*core)));
            let wanted = held.cpus.div_ceil(shape.cpus_per_core()).max(1) as usize;
            free_first
                .take(wanted)
                .for_each(|core| held.cores.insert(core));
        }
        taken.union_with(&held.cores);
    }
}

fn job(
    reader: &mut Reader,
    config: &Config,
    state: &StartState,
    mut entry: Entry,
) -> Option<StartJob> {
    let (fields, span) = (&entry.fields, entry.fields[0].span);
    let Some(Command {
        user,
        action: Action::Submit(submission),
        ..
    }) = entry.submission
    else {
        reader.error(span, "This job needs its `sbatch` line below it.");
        return None;
    };
    let named = value(reader, fields, "JobState", |text| {
        choice(text, &JOB_STATES.map(|name| (name, name)))
    });
    let job_state = named.unwrap_or(if entry.holdings.is_empty() {
        "PENDING"
    } else {
        "RUNNING"
    });
    let holds = HOLDING_STATES.contains(&job_state);
    if holds && entry.holdings.is_empty() {
        reader.error(
            span,
            "A job that runs needs a `Nodes=` line with nodes that exist.",
        );
        return None;
    }
    entry
        .holdings
        .retain(|_| holds || job_state == "COMPLETING");
    entry.holdings.arrange_by_key(|held| held.node);
    entry.holdings.dedup_by_key(|held| held.node);
    let mut time = |name| value(reader, fields, name, instant);
    let start = time("StartTime").or(holds.then_some(state.now));
    let end = time("EndTime").or((!holds && job_state != "PENDING").then_some(state.now));
    let submitted = time("SubmitTime").unwrap_or(start.unwrap_or(state.now).min(state.now));
    let (eligible, accruing_since) = (time("EligibleTime"), time("AccrueTime"));
    let run_time = value(reader, fields, "RunTime", duration);
    Some(StartJob {
        id: value(reader, fields, "JobId", job_id)?,
        label: label(reader, fields),
        user,
        span,
        options: submission.parts[0].clone(),
        body: submission.body,
        state: job_state.into(),
        reason: last(fields, "Reason").map(|field| field.value.clone()),
        priority: value(reader, fields, "Priority", number),
        stand_in: value(reader, fields, "StandIn", boolean).unwrap_or(false),
        priority_fixed: value(reader, fields, "FixedPriority", boolean).unwrap_or(false),
        dependency: last(fields, "Dependency").map(|field| field.value.clone()),
        submitted,
        eligible,
        accruing_since,
        start,
        end,
        suspended_for: start.zip(run_time).map_or(Duration::ZERO, |(start, ran)| {
            (state.now - start - ran).max(Duration::ZERO)
        }),
        restarts: value(reader, fields, "Restarts", number::<u16>)
            .unwrap_or(0)
            .into(),
        is_guessed: last(fields, "Request").is_some_and(|field| is_any(&field.value, &["Guessed"])),
        planned_nodes: last(fields, "SchedNodeList").map(|field| reader.known_nodes(config, field)),
        holdings: entry.holdings,
    })
}

fn label(reader: &mut Reader, fields: &[Field]) -> Option<JobLabel> {
    let mut both = |leader, index| {
        value(reader, fields, leader, job_id).zip(value(reader, fields, index, number))
    };
    let task =
        both("ArrayJobId", "ArrayTaskId").map(|(array, task)| JobLabel::ArrayTask(array, task));
    task.or(both("HetJobId", "HetJobOffset").map(|(leader, part)| JobLabel::HetPart(leader, part)))
}
