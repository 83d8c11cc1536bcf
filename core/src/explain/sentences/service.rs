//! Why a node is out of service, and what it takes to bring it back.

use alloc::format;
use alloc::string::String;

use super::{Cause, FixHint, Scene, boots};
use crate::explain::words;
use crate::model::config::Node;
use crate::model::node_state::{
    NodeState, Outage, Power, PowerDown, REBOOT_TIMEOUT, RESUME_TIMEOUT,
};
use crate::model::registration::{Lack, Shortfall};
use crate::view::{RemedyKind, UntriedFix};

/// How slurmctld begins the reason of a node that registers with less than its line says, and
/// the setting that it then falls short of.
const SHORTFALLS: [(&str, &str); 5] = [
    ("Low RealMemory", "RealMemory"),
    ("Low TmpDisk", "TmpDisk"),
    ("Low CPUs", "CPUs"),
    ("Low socket", "Sockets, CoresPerSocket and ThreadsPerCore"),
    ("gres/", "Gres"),
];

pub fn out_of_service(state: &NodeState, scene: &Scene) -> Cause {
    let node = scene.config.node(scene.node.unwrap_or_default());
    let until_off = || scene.clock(state.since + node.times.suspend_timeout);
    let word = match state.outage() {
        Some(Outage::Future) => "not yet part of the cluster".into(),
        Some(Outage::Rebooting) => "rebooting".into(),
        _ if state.flags.invalid_reg && !node.shortfalls.is_empty() => "invalid".into(),
        Some(Outage::Down) => "down".into(),
        Some(Outage::Drain) if state.reboot.has_drained => "drained until it has rebooted".into(),
        Some(Outage::Drain) if state.power_down != PowerDown::No => {
            "drained until it has powered down".into()
        }
        Some(Outage::Drain) => "drained".into(),
        Some(Outage::Fail) => "marked as failing".into(),
        Some(Outage::PoweringDown) if state.span.is_none() => {
            format!("powering down until {}", until_off())
        }
        Some(Outage::PoweringDown) => "powering down".into(),
        Some(Outage::DueToPowerDown) => "about to power down".into(),
        Some(Outage::NotResponding) if state.power == Power::PoweringUp => "booting".into(),
        Some(Outage::NotResponding) => "not responding".into(),
        None => String::from("out of service"),
    };
    let (background, lever) = remedy(state, node, scene);
    // Where the figures follow, the reason need not give them.
    let reason = state
        .reason
        .as_deref()
        .filter(|_| state.is_withdrawn())
        .map(|reason| match node.shortfalls.is_empty() {
            true => reason,
            false => reason.split(" (").next().unwrap_or(reason),
        });
    let reason = reason
        .map(|reason| format!(" ({reason})"))
        .unwrap_or_default();
    let mut cause = Cause::new(format!("the node is {word}{reason}"))
        .condition("are in service")
        .at(state.span);
    cause.levers.extend(lever);
    cause.because(background)
}

/// What lies behind the node's state, and what ends it.
fn remedy(state: &NodeState, node: &Node, scene: &Scene) -> (Option<Cause>, Option<FixHint>) {
    let name = &node.name;
    let resume = format!("scontrol update NodeName={name} State=RESUME");
    let order = |summary, command| Some(FixHint::Administrator { summary, command });
    if let Some(short) = node.shortfalls.first().filter(|_| state.flags.invalid_reg) {
        return (Some(measured(short)), scene.node.map(FixHint::NodeLine));
    }
    if let Some(setting) = shortfall(state) {
        let background = "the node has less than its line in slurm.conf says, and can't be resumed until that is corrected";
        return (
            Some(Cause::new(background)),
            Some(correction(name, setting, state, resume)),
        );
    }
    if has_timed_out(state) {
        return match boots::too_slow(scene) {
            Some(cause) => (Some(cause), None),
            None => {
                let background =
                    Cause::new("it was asked to boot, and did not register within ResumeTimeout");
                (
                    Some(background.at(node.times.resume_timeout_at)),
                    Some(boots::mend_boot(name)),
                )
            }
        };
    }
    match state.outage() {
        Some(Outage::Drain) if state.reboot.requested && state.comes_back() => (
            None,
            order(
                format!("Cancel the reboot of {name}"),
                format!("scontrol cancel_reboot {name}"),
            ),
        ),
        Some(Outage::PoweringDown) => {
            let background = Cause::new(
                "a node that powers down takes no job for SuspendTimeout, and must then boot again",
            );
            (
                Some(
                    background
                        .at(scene.setting("SuspendTimeout"))
                        .at(scene.setting("SuspendTime")),
                ),
                order(
                    format!("End the wait for {name}, if it is off already"),
                    resume,
                ),
            )
        }
        Some(Outage::Rebooting | Outage::DueToPowerDown) => (boots::too_slow(scene), None),
        _ if state.comes_back() => (None, None),
        _ if is_silent(state) => {
            let lines = [format!("# On {name}: systemctl restart slurmd"), resume];
            let fix = UntriedFix {
                summary: format!("Get slurmd on {name} to answer again."),
                kind: RemedyKind::Administrator,
                lines: lines[..1 + usize::from(state.can_resume())].into(),
            };
            (None, Some(FixHint::Untried(fix)))
        }
        _ => (None, order(format!("Put {name} back in service"), resume)),
    }
}

fn measured(short: &Shortfall) -> Cause {
    let (has, said) = (short.reported, short.configured);
    let clause = match &short.lack {
        Lack::Memory { percent } if *percent != 100.0 => {
            format!("the node has {has} MB, which is less than {percent}% of its RealMemory={said}")
        }
        Lack::Memory { .. } => {
            format!("the node has {has} MB, and its line says RealMemory={said}")
        }
        Lack::TmpDisk => format!("the node has {has} MB of disk, and its line says TmpDisk={said}"),
        Lack::Cpus(_) => format!(
            "the node has {}, and its line gives it {said}",
            words::count(has, "CPU")
        ),
        Lack::Gres { name, .. } => {
            format!("the node finds {has} of the {said} {name} devices that its line gives it")
        }
    };
    Cause::new(clause).at(short.reported_at)
}

/// The setting that the node's reason blames.
fn shortfall(state: &NodeState) -> Option<&'static str> {
    let reason = state.reason.as_deref().unwrap_or_default();
    let known = SHORTFALLS
        .iter()
        .find(|(start, _)| reason.starts_with(start));
    let unnamed = state.flags.invalid_reg.then_some("every setting");
    known.map(|(_, setting)| *setting).or(unnamed)
}

fn is_silent(state: &NodeState) -> bool {
    state.flags.not_responding || state.reason.as_deref() == Some("Not responding")
}

fn has_timed_out(state: &NodeState) -> bool {
    let reason = state
        .reason
        .as_deref()
        .filter(|_| !state.is_up())
        .unwrap_or_default();
    reason.ends_with(RESUME_TIMEOUT) || reason.ends_with(REBOOT_TIMEOUT)
}

/// `State=RESUME` alone lets the node take jobs, and it wouldn't otherwise.
pub fn only_needs_resuming(state: &NodeState) -> bool {
    shortfall(state).is_none()
        && !is_silent(state)
        && !has_timed_out(state)
        && !state.comes_back()
        && !state.reboot.issued
}

/// For a node of which only Slurm's reason is known.
fn correction(name: &str, setting: &str, state: &NodeState, resume: String) -> FixHint {
    let change = match reported_memory(state).filter(|_| setting == "RealMemory") {
        Some(size) => format!("lower RealMemory to {size} or less"),
        None => format!("make {setting} agree with what the node has"),
    };
    FixHint::Untried(UntriedFix {
        summary: format!(
            "On the line of {name}, {change}. Slurm refuses to resume the node before that."
        ),
        kind: RemedyKind::Configuration,
        lines: [
            format!("# In slurm.conf, on the line of {name}, {change}"),
            format!("# Restart slurmctld, and slurmd on {name}. Only then:"),
            resume,
        ]
        .into(),
    })
}

/// From `Low RealMemory (reported:63800 < 100.00% of configured:64000)`.
fn reported_memory(state: &NodeState) -> Option<u64> {
    let (_, rest) = state.reason.as_deref()?.split_once("reported:")?;
    rest.split(' ').next()?.parse().ok()
}
