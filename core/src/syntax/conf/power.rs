//! The settings for power saving, reboots and registration, and the times that each node gets.

use alloc::vec;
use alloc::vec::Vec;

use super::last;
use crate::model::config::{Config, PartitionPower, PowerTimes, SparedState};
use crate::model::node_state::Power;
use crate::model::span::Span;
use crate::model::time::{Duration, TimeLimit};
use crate::syntax::catalog::abbreviates;
use crate::syntax::reader::{Field, Reader, turns_off};
use crate::syntax::values::*;

/// Slurm's highest rate, of one node a millisecond.
const MOST_A_MINUTE: u32 = 60_000;

/// Call it once the nodes and partitions are known.
pub fn read(reader: &mut Reader, settings: &[Field], config: &mut Config) {
    let mut times = PowerTimes::default();
    let counting = settings
        .iter()
        .filter(|field| config.origins.of(field.name) == Some(field.span));
    for field in counting.collect::<Vec<_>>() {
        let outcome = setting(reader, field, &mut times, config);
        reader.check(field, outcome);
    }
    for list in ["SlurmctldParameters", "SlurmdParameters"]
        .iter()
        .filter_map(|name| last(settings, name))
    {
        for flag in reader.flags(list.name, list).iter().rev() {
            config.origins.set(flag.name, flag.span);
            let outcome = parameter(flag, config);
            reader.check(flag, outcome);
        }
    }
    config.power.requeue_on_resume_failure =
        config.origins.of("requeue_on_resume_failure").is_some();
    give_times(times, config);
    let suspends =
        (config.nodes.iter()).any(|node| node.times.suspend_time != TimeLimit::Unlimited);
    config.power.saves =
        suspends && config.power.has_suspend_program && config.power.has_resume_program;
    for node in config.nodes.iter_mut().filter(|_| config.power.saves) {
        if node.initial_state.flags.cloud {
            node.initial_state.power = Power::PoweredDown;
        }
    }
}

fn setting(
    reader: &mut Reader,
    field: &Field,
    times: &mut PowerTimes,
    config: &mut Config,
) -> Parsed<()> {
    let (value, power) = (field.value.as_str(), &mut config.power);
    let is_set = !value.is_empty() && !turns_off(value);
    match field.name {
        "SuspendProgram" => power.has_suspend_program = is_set,
        "ResumeProgram" => power.has_resume_program = is_set,
        "RebootProgram" => power.has_reboot_program = is_set,
        "SuspendRate" => power.suspend_rate = number::<u32>(value)?.min(MOST_A_MINUTE),
        "ResumeRate" => power.resume_rate = number::<u32>(value)?.min(MOST_A_MINUTE),
        "ReturnToService" => power.returns_to_service = number::<u16>(value)? == 2,
        "SuspendTime" => times.suspend_time = timeout(value)?,
        "SuspendTimeout" => times.suspend_timeout = timeout(value)?.or_year(),
        "ResumeTimeout" => {
            (times.resume_timeout, times.resume_timeout_at) = (timeout(value)?, Some(field.span))
        }
        "SuspendExcStates" => power.spared_states = items(value).filter_map(spared_state).collect(),
        "SuspendExcParts" => {
            for name in items(value) {
                match config.partition_named(name) {
                    Some(id) => config.power.spared |= &config.partitions[id.index()].nodes,
                    None => reader.warn(
                        field.span,
                        alloc::format!(
                            "There is no partition {}, so Slurm passes over it.",
                            brief(name)
                        ),
                    ),
                }
            }
        }
        "SuspendExcNodes" => {
            for item in outside_brackets(value) {
                let (list, kept) = item.split_once(':').unwrap_or((item, "0"));
                let named = Field {
                    value: list.into(),
                    ..field.clone()
                };
                let nodes = reader.known_nodes(config, &named);
                match number::<u32>(kept)? {
                    kept @ 1.. if (kept as usize) < nodes.len() => {
                        config.power.spared_counts.push((nodes, kept))
                    }
                    _ => config.power.spared |= &nodes,
                }
            }
        }
        _ => {}
    }
    Ok(())
}

/// `None` for a state that no node here has, or that Slurm passes over.
fn spared_state(word: &str) -> Option<SparedState> {
    use SparedState::*;
    let states = [
        ("DOWN", Down),
        ("CLOUD", Cloud),
        ("DRAIN", Drain),
        ("FAIL", Fail),
        ("INVALID_REG", InvalidReg),
        ("MAINTENANCE", Maintenance),
        ("NOT_RESPONDING", NotResponding),
        ("PLANNED", Planned),
        ("RESERVED", Reserved),
    ];
    states
        .into_iter()
        .find(|(name, _)| abbreviates(word, name, 2))
        .map(|(_, state)| state)
}

fn parameter(flag: &Field, config: &mut Config) -> Parsed<()> {
    let (value, power) = (flag.value.as_str(), &mut config.power);
    match flag.name {
        "idle_on_node_suspend" => power.idle_on_node_suspend = true,
        "enable_expedited_requeue" => config.jobs.enable_expedited_requeue = true,
        "enable_stepmgr" => config.jobs.enable_stepmgr = true,
        "user_resv_delete" => config.jobs.user_resv_delete = true,
        "max_powered_nodes" => power.max_powered_nodes = Some(number(value)?),
        "power_save_interval" => power.interval = seconds(value)?.max(Duration(1)),
        "node_reg_mem_percent" => config.least_memory_percent = Some(decimal(value)?),
        _ => {}
    }
    Ok(())
}

fn give_times(cluster: PowerTimes, config: &mut Config) {
    let longest = |name, of: fn(&PartitionPower) -> Option<TimeLimit>| {
        let mut longest: Vec<Option<(TimeLimit, Option<Span>)>> = vec![None; config.nodes.len()];
        for partition in &config.partitions {
            if let Some(time) = of(&partition.power) {
                let own = Some((time, partition.origins.of(name)));
                partition
                    .nodes
                    .iter()
                    .for_each(|node| longest[node.index()] = own.max(longest[node.index()]));
            }
        }
        longest
    };
    let suspend_times = longest("SuspendTime", |power| power.suspend_time);
    let suspend_timeouts = longest("SuspendTimeout", |power| power.suspend_timeout);
    let resume_timeouts = longest("ResumeTimeout", |power| power.resume_timeout);
    for (index, node) in config.nodes.iter_mut().enumerate() {
        let of_partitions = suspend_times[index].map(|(time, _)| time);
        let (resume_timeout, resume_timeout_at) =
            resume_timeouts[index].unwrap_or((cluster.resume_timeout, cluster.resume_timeout_at));
        node.times = PowerTimes {
            suspend_time: node
                .shape
                .suspend_time
                .or(of_partitions)
                .unwrap_or(cluster.suspend_time),
            suspend_timeout: suspend_timeouts[index]
                .map_or(cluster.suspend_timeout, |(time, _)| time.or_year()),
            resume_timeout,
            resume_timeout_at,
        };
    }
}
