//! `PartitionName` lines, and the same settings as `scontrol` takes them.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::general::memory_setting;
use super::{Described, last, parameters, with_defaults};
use crate::model::arrange::Arrange;
use crate::model::assumption::Fact;
use crate::model::command::ListEdit;
use crate::model::config::{
    Access, Config, OverSubscribe, Partition, PartitionChange, PartitionSetting as Set,
    PartitionState, PreemptMode,
};
use crate::model::diagnostic::Severity;
use crate::model::ids::PartitionId;
use crate::syntax::limits;
use crate::syntax::reader::{Field, Reader, flag_pairs};
use crate::syntax::values::*;

/// These outrank a rival setting wherever they stand, so they are applied last.
const DECISIVE: [&str; 4] = ["DefMemPerNode", "MaxMemPerNode", "Priority", "Exclusive"];

pub fn read(reader: &mut Reader, lines: &[Described], settings: &[Field], config: &mut Config) {
    let no_root = last(settings, "DisableRootJobs")
        .and_then(|field| reader.check(field, boolean(&field.value)));
    let inherited = |name: &str| {
        ![
            "DisableRootJobs",
            "ExclusiveUser",
            "ExclusiveTopo",
            "SelectTypeParameters",
        ]
        .contains(&name)
    };
    for mut line in with_defaults(lines, "PartitionName", inherited) {
        let (name, span) = (&line.head.value, line.head.span);
        if config.partitions.len() == limits::PARTITIONS {
            return reader.exceed(span, limits::PARTITIONS, "partitions");
        }
        if config.partition_named(name).is_some() {
            reader.error(
                span,
                format!("The partition {name} is defined twice. The first counts."),
            );
            continue;
        }
        let mut partition = Partition::named(name, span);
        partition.disable_root_jobs = no_root.unwrap_or(false);
        line.fields
            .arrange_by_key(|field| DECISIVE.contains(&field.name));
        for field in &line.fields {
            let changes = changes(reader, config, field);
            for change in reader.check(field, changes).unwrap_or_default() {
                partition.apply(&change);
                if matches!(change.setting, Set::Default(true)) {
                    make_default(reader, config, &change);
                }
            }
        }
        let own = |field: &&Field| field.span >= span && is_any(&field.value, &["ALL"]);
        if let Some(field) = last(&line.fields, "AllocNodes").filter(own) {
            partition.alloc_nodes = Some([field.value.clone()].into());
            let message = "On a partition's own line, Slurm takes `ALL` for a host's name, and refuses jobs from all others. Leave `AllocNodes` out.";
            reader.warn(field.span, message);
        }
        repair(reader, &mut partition);
        config.partitions.push(partition);
    }
}

fn make_default(reader: &mut Reader, config: &mut Config, change: &PartitionChange) {
    let earlier = config
        .default_partition
        .replace(PartitionId::new(config.partitions.len()));
    if let Some(earlier) = earlier.and_then(|id| config.partitions.get(id.index())) {
        reader.warn(
            change.span,
            format!(
                "{} is the default partition too. The last one counts.",
                earlier.name
            ),
        );
    }
}

fn repair(reader: &mut Reader, partition: &mut Partition) {
    if partition
        .default_time
        .take_if(|time| *time > partition.max_time)
        .is_some()
    {
        let span = partition
            .origins
            .of("DefaultTime")
            .unwrap_or(partition.span);
        let name = &partition.name;
        reader.warn(
            span,
            format!("This is above the `MaxTime` of {name}, so Slurm ignores it there."),
        );
    }
    if partition.exclusive_topo {
        partition.exclusive_user = false;
        if partition.origins.of("OverSubscribe").is_none() {
            partition.oversubscribe = OverSubscribe::Exclusive;
        }
    }
}

pub fn changes(
    reader: &mut Reader,
    config: &Config,
    field: &Field,
) -> Parsed<Vec<PartitionChange>> {
    let value = field.value.as_str();
    let settings = match field.name {
        "Nodes" => vec![nodes(reader, config, field)],
        "AllowGroups" => vec![Set::Groups(groups(reader, config, field))],
        "AllocNodes" if value.is_empty() || is_any(value, &["ALL"]) => vec![Set::AllocNodes(None)],
        "AllocNodes" => vec![Set::AllocNodes(Some(
            reader.hostlist(value, field.span)?.into(),
        ))],
        "SelectTypeParameters" => vec![Set::SelectParameters(parameters::select_parameters(
            &reader.flags(field.name, field),
        ))],
        "Priority" => {
            let priority = number::<u16>(value)?.into();
            vec![
                Set::PriorityTier(priority),
                Set::PriorityJobFactor(priority),
            ]
        }
        "Exclusive" => {
            let kinds = [
                ("NO", 'n'),
                ("NONE", 'n'),
                ("NODE", 'w'),
                ("USER", 'u'),
                ("TOPO", 't'),
            ];
            let kind = choice(value, &kinds)?;
            let mut settings = vec![
                Set::ExclusiveUser(kind == 'u'),
                Set::ExclusiveTopo(kind == 't'),
            ];
            settings.extend(
                matches!(kind, 'w' | 't').then_some(Set::OverSubscribe(OverSubscribe::Exclusive)),
            );
            settings
        }
        "JobDefaults" => {
            let mut settings = Vec::new();
            for default in reader.fields("PartitionName", flag_pairs(field)) {
                settings.extend(setting(&default)?);
            }
            settings
        }
        _ => Vec::from_iter(setting(field)?),
    };
    let (name, span) = (field.name, field.span);
    Ok(settings
        .into_iter()
        .map(|setting| PartitionChange {
            name,
            span,
            setting,
        })
        .collect())
}

fn nodes(reader: &mut Reader, config: &Config, field: &Field) -> Set {
    let nodes: Vec<_> = reader.known_nodes(config, field).iter().collect();
    // `ALL` and node sets are short to write and long to hold.
    reader.spend_names(nodes.len() / 16, field.span);
    Set::Nodes(ListEdit::signed(field.sign, nodes))
}

fn groups(reader: &mut Reader, config: &Config, field: &Field) -> Option<Vec<String>> {
    let groups = names(&field.value);
    if groups.is_empty() || is_any(&field.value, &["ALL"]) {
        return None;
    }
    if groups.iter().all(|group| config.groups.defines(group)) {
        return Some(groups);
    }
    let message = "Every user is assumed to be in the groups that a partition allows.";
    reader.unknown_groups.push(field.span);
    reader.assume(
        Fact::Groups,
        Severity::Note,
        field.span,
        message,
        Some("getent group"),
    );
    Some(groups)
}

fn setting(field: &Field) -> Parsed<Option<Set>> {
    use PartitionState::{Down, Drain, Inactive, Up};
    let value = field.value.as_str();
    let name = || (!value.is_empty()).then(|| String::from(value));
    let listed = || names(&value.to_ascii_lowercase());
    let allowed = || {
        if value.is_empty() || is_any(value, &["ALL"]) {
            Access::All
        } else {
            Access::Allow(listed())
        }
    };
    let unless_none = || {
        (!is_any(value, &["NONE"]))
            .then(|| time_limit(value))
            .transpose()
    };
    Ok(Some(match field.name {
        "AllowAccounts" => Set::Accounts(allowed()),
        "AllowQos" => Set::QosAccess(allowed()),
        "DenyAccounts" => Set::Accounts(Access::Deny(listed())),
        "DenyQos" => Set::QosAccess(Access::Deny(listed())),
        "Alternate" => Set::Alternate(name()),
        "Default" => Set::Default(boolean(value)?),
        "DefaultTime" => Set::DefaultTime(unless_none()?),
        "DefCpuPerGPU" => Set::CpusPerGpu(limit::<u16>(value)?.map(u32::from)),
        "DefMemPerGPU" if is_unlimited(value) => Set::MemoryPerGpu(None),
        "DefMemPerGPU" => Set::MemoryPerGpu(Some(megabytes(value)?)),
        "DefMemPerCPU" | "DefMemPerNode" => Set::DefaultMemory(memory_setting(field)?),
        "MaxMemPerCPU" | "MaxMemPerNode" => Set::MaxMemory(memory_setting(field)?),
        "DisableRootJobs" => Set::DisableRootJobs(boolean(value)?),
        "ExclusiveUser" => Set::ExclusiveUser(boolean(value)?),
        "ExclusiveTopo" => Set::ExclusiveTopo(boolean(value)?),
        "GraceTime" => Set::GraceTime(seconds(value)?),
        "Hidden" => Set::Hidden(boolean(value)?),
        "SuspendTime" => Set::SuspendTime(timeout(value)?),
        "SuspendTimeout" => Set::SuspendTimeout(timeout(value)?),
        "ResumeTimeout" => Set::ResumeTimeout(timeout(value)?),
        "PowerDownOnIdle" => Set::PowerDownOnIdle(boolean(value)?),
        "LLN" => Set::LeastLoaded(boolean(value)?),
        "MaxTime" => Set::MaxTime(time_limit(value)?),
        "MaxCPUsPerNode" => Set::MaxCpusPerNode(limit(value)?),
        "MaxCPUsPerSocket" => Set::MaxCpusPerSocket(limit(value)?),
        "MaxNodes" => Set::MaxNodes(limit(value)?),
        "MinNodes" => Set::MinNodes(count(value)?),
        "OverSubscribe" => Set::OverSubscribe(oversubscribe(value)?),
        "OverTimeLimit" => Set::OverTimeLimit(unless_none()?),
        "PreemptMode" => Set::PreemptMode(PreemptMode {
            gang: false,
            ..preempt_mode(value)?
        }),
        "PriorityJobFactor" => Set::PriorityJobFactor(number::<u16>(value)?.into()),
        "PriorityTier" => Set::PriorityTier(number::<u16>(value)?.into()),
        "QOS" => Set::Qos(name().map(|name| name.to_ascii_lowercase())),
        "Topology" => Set::Topology(name()),
        "ReqResv" => Set::RequiresReservation(boolean(value)?),
        "RootOnly" => Set::RootOnly(boolean(value)?),
        "State" => Set::State(choice(
            value,
            &[
                ("UP", Up),
                ("DOWN", Down),
                ("DRAIN", Drain),
                ("INACTIVE", Inactive),
            ],
        )?),
        "TRESBillingWeights" => Set::BillingWeights(resource_weights(value)?),
        _ => return Ok(None),
    }))
}

fn oversubscribe(text: &str) -> Parsed<OverSubscribe> {
    let (word, jobs) = text.split_once(':').unwrap_or((text, "4"));
    Ok(
        match (
            word.to_ascii_uppercase().as_str(),
            number::<u16>(jobs)?.into(),
        ) {
            ("NO", _) | ("YES", ..=1) | ("FORCE", 0) => OverSubscribe::No,
            ("EXCLUSIVE", _) => OverSubscribe::Exclusive,
            ("YES", jobs) => OverSubscribe::Yes(jobs),
            ("FORCE", jobs) => OverSubscribe::Force(jobs),
            _ => return expected("NO, YES, FORCE or EXCLUSIVE", text),
        },
    )
}
