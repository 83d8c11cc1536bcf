//! What it takes to bring a node back into service.

use alloc::format;
use alloc::string::String;

use super::{Cause, FixHint};
use crate::model::node_state::NodeState;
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

/// `State=RESUME` alone lets the node take jobs.
pub fn only_needs_resuming(state: &NodeState) -> bool {
    shortfall(state).is_none() && !is_silent(state)
}

/// Why resuming the node would not do.
pub fn background(state: &NodeState) -> Option<Cause> {
    shortfall(state).map(|_| Cause::new("the node has less than its line in slurm.conf says, and can't be resumed until that is corrected"))
}

pub fn cure(name: &str, state: &NodeState) -> FixHint {
    let resume = format!("scontrol update NodeName={name} State=RESUME");
    let untried = |summary, kind, lines: &[String]| {
        FixHint::Untried(UntriedFix {
            summary,
            kind,
            lines: lines.into(),
        })
    };
    match shortfall(state) {
        Some(setting) => {
            let change = match reported_memory(state).filter(|_| setting == "RealMemory") {
                Some(size) => format!("lower RealMemory to {size} or less"),
                None => format!("make {setting} agree with what the node has"),
            };
            untried(
                format!(
                    "On the line of {name}, {change}. Slurm refuses to resume the node before that."
                ),
                RemedyKind::Configuration,
                &[
                    format!("# In slurm.conf, on the line of {name}, {change}"),
                    format!("# Restart slurmctld, and slurmd on {name}. Only then:"),
                    resume,
                ],
            )
        }
        None if is_silent(state) => untried(
            format!("Get slurmd on {name} to answer again."),
            RemedyKind::Administrator,
            &[format!("# On {name}: systemctl restart slurmd"), resume]
                [..1 + usize::from(state.can_resume())],
        ),
        None => FixHint::Administrator {
            summary: format!("Put {name} back in service"),
            command: resume,
        },
    }
}

/// From `Low RealMemory (reported:63800 < 100.00% of configured:64000)`.
fn reported_memory(state: &NodeState) -> Option<u64> {
    let (_, rest) = state.reason.as_deref()?.split_once("reported:")?;
    rest.split(' ').next()?.parse().ok()
}
