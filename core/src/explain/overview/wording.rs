//! A group's cause in words.

use alloc::format;
use alloc::string::String;

use super::cause::{Lack, LimitName, PartitionBar, WaitCause};
use crate::explain::words;
use crate::model::command::Limit;
use crate::model::gres::GPU;
use crate::view::CauseKind;

/// Such as "41 jobs wait for GPUs in gpu".
pub fn of_group(cause: &WaitCause, jobs: usize, never: bool) -> String {
    let agree = |one, many| words::agree(jobs, one, many);
    let (wait, are, their) = (
        agree("waits", "wait"),
        agree("is", "are"),
        agree("its", "their"),
    );
    let (they, them) = (agree("it", "they"), agree("it", "them"));
    // Without shown facts there is no "never".
    let stuck = if never { "can never run" } else { "cannot run" };
    let predicate = match cause {
        WaitCause::NextPass => format!("{} in the next pass", agree("starts", "start")),
        WaitCause::Nodes(Lack::Service, place) => {
            format!("{wait} for nodes of {place} that are down or drained")
        }
        WaitCause::Nodes(lack, place) if never => {
            format!(
                "{stuck}: {place} lacks the {} that {they} {}",
                thing(lack),
                agree("needs", "need")
            )
        }
        WaitCause::Nodes(Lack::Unreserved(name), place) => {
            format!("{wait} for nodes of {place} that reservation {name} keeps")
        }
        WaitCause::Nodes(Lack::Suitability, place) => {
            format!("{wait} for nodes of the right kind in {place}")
        }
        WaitCause::Nodes(lack, place) => format!("{wait} for {} in {place}", thing(lack)),
        WaitCause::Behind(place) => {
            format!(
                "{} now in {place}, but {wait} behind other jobs",
                agree("fits", "fit")
            )
        }
        WaitCause::Depth { setting } => {
            format!(
                "{} now, but no pass gets as far as {them} ({setting})",
                agree("fits", "fit")
            )
        }
        WaitCause::Preempting => format!("{wait} for preempted jobs to go"),
        WaitCause::Limit(name) if name.limit == Limit::MinTresPerJob => {
            format!(
                "{stuck}: {they} {} for less than {}",
                agree("asks", "ask"),
                name.title
            )
        }
        WaitCause::Limit(name) if never => {
            format!(
                "{stuck}: {} over {}",
                agree("it is", "each is"),
                limit(name)
            )
        }
        WaitCause::Limit(name) => format!("{are} held by {}", limit(name)),
        WaitCause::UsageThreshold { qos } => {
            format!("{are} held by the UsageThreshold of QOS {qos}")
        }
        WaitCause::Licence { name } if never => {
            format!("{stuck}: there are too few {name} licences")
        }
        WaitCause::Licence { name } => format!("{wait} for {name} licences"),
        WaitCause::OwnReservation { name } if never => format!("{stuck} in reservation {name}"),
        WaitCause::OwnReservation { name } => format!("{wait} for {their} reservation, {name}"),
        WaitCause::Dependency => {
            format!(
                "{wait} for jobs that {they} {} on",
                agree("depends", "depend")
            )
        }
        WaitCause::DependencyFailed => format!("{stuck}: {their} dependency has failed"),
        WaitCause::DeadEnd => format!("{} on jobs that cannot start", agree("depends", "depend")),
        WaitCause::ArrayThrottle => format!("{are} held by {their} array's own throttle"),
        WaitCause::BeginTime => format!("{wait} for {their} begin time"),
        WaitCause::Requeued => format!("{} just been requeued", agree("has", "have")),
        WaitCause::Deadline => format!("cannot meet {their} deadline"),
        WaitCause::Held { by_owner: true } => format!("{are} held by {their} owner"),
        WaitCause::Held { by_owner: false } => format!("{are} held by an administrator"),
        WaitCause::Partition(bar, place) => match bar {
            PartitionBar::State => format!("{wait} in {place}, which starts no jobs"),
            PartitionBar::Time if !never => {
                format!("{wait} for backfill to cut {their} time limit to that of {place}")
            }
            PartitionBar::Time => format!("{stuck}: {their} time limit is over that of {place}"),
            PartitionBar::Size => format!("{stuck}: {place} takes no job of {their} size"),
            PartitionBar::Memory => format!("{stuck}: {their} memory is over the limit of {place}"),
            PartitionBar::Access => format!("{stuck}: {place} doesn't let {them} in"),
        },
        WaitCause::Access => format!("{stuck}: {their} account or QOS is not valid"),
        WaitCause::Reported { reason, partitions } => {
            let place = match partitions.is_empty() {
                true => String::new(),
                false => format!(" in {}", words::brief(partitions)),
            };
            match cause.kind() {
                CauseKind::Queue => {
                    format!("{wait}{place} behind other jobs, says Slurm ({reason})")
                }
                CauseKind::Limit => format!("{are} held{place} by a limit, says Slurm ({reason})"),
                _ if never => format!("{stuck}{place}, says Slurm ({reason})"),
                _ => format!("{wait}{place} with the reason {reason}"),
            }
        }
        WaitCause::Various(kind) => {
            let verb = if never {
                format!("{stuck}, for")
            } else {
                format!("{wait} for")
            };
            format!("{verb} {}, in smaller groups", various(*kind))
        }
    };
    format!("{} {predicate}", words::count(jobs, "job"))
}

/// What a job waits for on the nodes.
pub fn thing(lack: &Lack) -> String {
    String::from(match lack {
        Lack::Memory => "memory",
        Lack::Cpus => "CPUs",
        Lack::Gres(name) if name == GPU => "GPUs",
        Lack::Gres(name) => return format!("GRES {name}"),
        Lack::WholeNodes => "nodes that others don't hold",
        Lack::Suitability => "kind of node",
        Lack::Service => "nodes in service",
        Lack::Unreserved(_) => "unreserved nodes",
        Lack::Nearness => "nodes close together",
        Lack::Number => "free nodes",
    })
}

/// "the CPU limit of user alice (MaxTRESPerUser of QOS normal)"
pub fn limit(name: &LimitName) -> String {
    let counted = match name.unit.as_str() {
        _ if name.limit.is_of_minutes() && !name.limit.is_by_resource() => "time",
        "megabyte" => "memory",
        unit => unit,
    };
    match &name.sharer {
        Some(sharer) => format!("the {counted} limit of {sharer} ({})", name.title),
        None => format!("the {counted} limit {}", name.title),
    }
}

fn various(kind: CauseKind) -> &'static str {
    match kind {
        CauseKind::Pass | CauseKind::Depth => "a pass",
        CauseKind::Cpus => "CPUs",
        CauseKind::Memory => "memory",
        CauseKind::Gres => "GPUs or other GRES",
        CauseKind::Nodes => "nodes",
        CauseKind::OutOfService => "nodes that are down or drained",
        CauseKind::Queue => "the jobs ahead",
        CauseKind::Preemption => "preemption",
        CauseKind::Limit | CauseKind::ArrayThrottle => "limits",
        CauseKind::Licences => "licences",
        CauseKind::Reservation => "reservations",
        CauseKind::Dependency => "dependencies",
        CauseKind::BeginTime => "a later time",
        CauseKind::Held => "holds",
        CauseKind::Partition => "the state or limits of a partition",
        CauseKind::Access => "access",
        CauseKind::Other => "other reasons",
    }
}
