//! The records of nodes, partitions and reservations.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::{Record, line};
use crate::controller::Controller;
use crate::model::allocation::NodeShare;
use crate::model::command::ReservationFlag as Flag;
use crate::model::config::{Access, MemoryRequest, OverSubscribe, Partition, ResourceDefaults};
use crate::model::hostlist;
use crate::model::ids::PartitionId;
use crate::model::time::{Duration, TimeLimit};
use crate::policy::accounts::resources::{BILLING, CPU, MEMORY, NODE};
use crate::policy::reservations::{Guests, NodeOrigin, Reservation};
use crate::report::node::{NodeView, usable_cpus};
use crate::report::text::{self, NULL, or, yes_no};

pub fn node(controller: &Controller, node: &NodeView, details: bool) -> Record {
    let (config, resources) = (&controller.config, &controller.accounting.resources);
    let (shape, state) = (&node.node.shape, node.state);
    let partitions = || {
        config
            .partitions
            .iter()
            .filter(|partition| partition.nodes.contains(node.id))
    };
    let mut totals = resources.of_nodes(config, &[node.id].into_iter().collect());
    totals[NODE] = 0;
    let weighted = partitions().filter(|partition| !partition.billing_weights.is_empty());
    totals[BILLING] = weighted
        .map(|partition| resources.bill(config, partition, &totals) as u64)
        .max()
        .unwrap_or(totals[CPU]);
    let held = resources.names.iter().enumerate().map(|(index, name)| {
        match (index, name.strip_prefix("gres/")) {
            (CPU, _) => node.busy_cpus.into(),
            (MEMORY, _) => node.busy_memory(),
            (_, Some(gres)) => {
                let (name, model) = gres
                    .split_once(':')
                    .map_or((gres, None), |(name, model)| (name, Some(model)));
                node.held_gres(name, model)
                    .map(|gres| gres.count)
                    .fold(0, u64::saturating_add)
            }
            _ => 0,
        }
    });
    let author = &controller.users[state.reason_user.index()].name;
    Vec::from([
        format!(
            "NodeName={} CoresPerSocket={}",
            node.node.name, shape.cores_per_socket
        ),
        format!(
            "CPUAlloc={} CPUEfctv={} CPUTot={}",
            node.busy_cpus,
            usable_cpus(node.node),
            shape.cpus
        ),
        format!("AvailableFeatures={}", node.features()),
        format!("ActiveFeatures={}", node.active_features()),
        format!("Gres={}", node.gres()),
        line([("GresUsed", details.then(|| node.gres_used()))]),
        format!(
            "RealMemory={} AllocMem={} Sockets={} Boards={}",
            shape.memory,
            node.busy_memory(),
            shape.sockets,
            shape.boards
        ),
        line([
            (
                "CoreSpecCount",
                above_zero(shape.system_cores.count_ones(..) as u64),
            ),
            ("MemSpecLimit", above_zero(shape.system_memory)),
        ]),
        format!(
            "State={} ThreadsPerCore={} TmpDisk={} Weight={}",
            node.full_state(),
            shape.threads_per_core,
            shape.tmp_disk,
            shape.weight
        ),
        format!(
            "Partitions={}",
            text::join(partitions().map(|partition| &partition.name), ",")
        ),
        format!("CfgTRES={}", text::resources(resources, &totals).join(",")),
        format!(
            "AllocTRES={}",
            text::resources(resources, &held.collect::<Vec<_>>()).join(",")
        ),
        line([(
            "Reason",
            state
                .reason
                .as_ref()
                .map(|reason| format!("{reason} [{author}@{}]", state.reason_time)),
        )]),
        line([("ReservationName", node.reservation.map(String::from))]),
    ])
}

fn above_zero(amount: u64) -> Option<String> {
    (amount > 0).then(|| amount.to_string())
}

pub fn partition(controller: &Controller, id: PartitionId) -> Record {
    let (config, resources) = (&controller.config, &controller.accounting.resources);
    let partition = config.partition(id);
    let totals = resources.of_partition(config, partition);
    let limits = [
        partition.max_nodes,
        partition.max_cpus_per_node,
        partition.max_cpus_per_socket,
    ];
    let [max_nodes, per_node, per_socket] = limits.map(|limit| or(limit, "UNLIMITED"));
    let flags = [
        config.default_partition == Some(id),
        partition.disable_root_jobs,
        partition.hidden,
        partition.least_loaded,
        partition.root_only,
        partition.requires_reservation,
    ];
    let [default, no_root, hidden, lln, root_only, reserved] = flags.map(yes_no);
    let overrun = partition
        .over_time_limit
        .map(|limit| or(limit.finite().map(Duration::whole_minutes), "UNLIMITED"));
    let groups = text::list_or(partition.groups.iter().flatten(), "ALL");
    let weights = &partition.billing_weights;
    Vec::from([
        format!("PartitionName={}", partition.name),
        format!(
            "AllowGroups={groups} {} {}",
            access(&partition.accounts, "Accounts"),
            access(&partition.qos_access, "Qos")
        ),
        line([
            ("Alternate", partition.alternate.clone()),
            ("Default", Some(default.into())),
            ("QoS", Some(or(partition.qos.as_ref(), "N/A"))),
        ]),
        format!(
            "DefaultTime={} DisableRootJobs={no_root} Exclusive={} GraceTime={} Hidden={hidden}",
            or(partition.default_time, "NONE"),
            exclusive(partition),
            partition.grace_time.0
        ),
        format!(
            "MaxNodes={max_nodes} MaxTime={} MinNodes={} LLN={lln} MaxCPUsPerNode={per_node} MaxCPUsPerSocket={per_socket}",
            partition.max_time, partition.min_nodes
        ),
        format!(
            "Nodes={}",
            text::list_or([config.hostlist(&partition.nodes)], NULL)
        ),
        format!(
            "PriorityJobFactor={} PriorityTier={} RootOnly={root_only} ReqResv={reserved} OverSubscribe={}",
            partition.priority_job_factor,
            partition.priority_tier,
            text::oversubscribe(partition.oversubscribe)
        ),
        format!(
            "OverTimeLimit={} PreemptMode={}",
            or(overrun, "NONE"),
            text::preempt_mode(partition.preempt_mode.unwrap_or(config.preemption.mode))
        ),
        format!(
            "State={} TotalCPUs={} TotalNodes={}",
            format!("{:?}", partition.state).to_ascii_uppercase(),
            partition
                .nodes
                .iter()
                .map(|node| u64::from(config.node(node).shape.cpus))
                .sum::<u64>(),
            totals[NODE]
        ),
        format!("JobDefaults={}", job_defaults(partition.defaults)),
        [
            memory_setting("Def", partition.defaults.memory),
            memory_setting("Max", partition.max_memory),
        ]
        .map(|(key, value)| format!("{key}={value}"))
        .join(" "),
        format!(
            "TRES={}",
            text::list_or(text::resources(resources, &totals), NULL)
        ),
        line([(
            "TRESBillingWeights",
            (!weights.is_empty()).then(|| text::resource_weights(weights, true)),
        )]),
    ])
}

fn access(access: &Access, to: &str) -> String {
    match access {
        Access::All => format!("Allow{to}=ALL"),
        Access::Allow(names) => format!("Allow{to}={}", names.join(",")),
        Access::Deny(names) => format!("Deny{to}={}", names.join(",")),
    }
}

fn exclusive(partition: &Partition) -> &'static str {
    let kinds = [
        (partition.exclusive_topo, "TOPO"),
        (partition.oversubscribe == OverSubscribe::Exclusive, "NODE"),
        (partition.exclusive_user, "USER"),
    ];
    text::chosen(kinds).next().unwrap_or("NO")
}

pub fn job_defaults(defaults: ResourceDefaults) -> String {
    let cpus = defaults
        .cpus_per_gpu
        .map(|cpus| format!("DefCpuPerGPU={cpus}"));
    let memory = defaults
        .memory_per_gpu
        .map(|memory| format!("DefMemPerGPU={memory}"));
    text::list_or(cpus.into_iter().chain(memory), NULL)
}

/// The name and value of `DefMemPer…` or `MaxMemPer…`.
pub fn memory_setting(kind: &str, memory: Option<MemoryRequest>) -> (String, String) {
    let (unit, amount) = text::memory_per(memory);
    (
        format!("{kind}MemPer{unit}"),
        or(above_zero(amount), "UNLIMITED"),
    )
}

pub fn reservation(controller: &Controller, held: &Reservation) -> Record {
    let config = &controller.config;
    let shapes = || held.nodes.iter().map(|node| &config.node(node).shape);
    let shares = || held.part.iter().flat_map(|part| part.held.shares.by_node());
    let sizes: Vec<(u32, u32)> = match held.part {
        Some(_) => {
            let size = |(node, share): (_, &NodeShare)| {
                let cores = share.cores.count_ones(..) as u32;
                (cores, cores * config.node(node).shape.cpus_per_core())
            };
            shares().map(size).collect()
        }
        None => shapes().map(|shape| (shape.cores(), shape.cpus)).collect(),
    };
    let cores: u64 = sizes.iter().map(|(cores, _)| u64::from(*cores)).sum();
    let cpus: u64 = sizes.iter().map(|(_, cpus)| u64::from(*cpus)).sum();
    let gres = held.part.iter().flat_map(|part| part.gres_in_all());
    let resources = (above_zero(cpus)
        .map(|cpus| format!("cpu={cpus}"))
        .into_iter())
    .chain(gres.map(|(kind, count)| format!("gres/{kind}={count}")));
    let core_ids = shares().map(|(node, share)| {
        let ids = hostlist::ranges(share.cores.ones());
        format!("  NodeName={} CoreIDs={ids}", config.node(node).name)
    });
    let delay = Some(held.max_start_delay).filter(|delay| delay.0 > 0);
    let guests = |guests: &Guests| {
        let sign = if guests.barred { "-" } else { "" };
        text::list_or(
            guests.names.iter().map(|name| format!("{sign}{name}")),
            NULL,
        )
    };
    let licences = held
        .licences
        .iter()
        .map(|(index, count)| format!("{}:{count}", config.licences[*index].0));
    let state = if (held.start..=held.end).contains(&controller.now) {
        "ACTIVE"
    } else {
        "INACTIVE"
    };
    let nodes = text::list_or([config.hostlist(&held.nodes)], NULL);
    let partition = or(held.partition.map(|id| &config.partition(id).name), NULL);
    let head = [
        format!(
            "ReservationName={} StartTime={} EndTime={} Duration={}",
            held.name,
            held.start,
            held.end,
            TimeLimit::Of(held.end - held.start)
        ),
        format!(
            "Nodes={nodes} NodeCnt={} CoreCnt={cores} Features={} PartitionName={partition} Flags={}",
            held.nodes.len(),
            or(held.features.as_ref(), NULL),
            flags(held)
        ),
    ];
    let tail = [
        format!("TRES={}", text::list_or(resources, NULL)),
        format!(
            "AllowedPartitions={} QOS={}",
            guests(&held.allowed_partitions),
            guests(&held.qos)
        ),
        format!(
            "Users={} Groups={} Accounts={} Licenses={} State={state}",
            guests(&held.users),
            guests(&held.groups),
            guests(&held.accounts),
            text::list_or(licences, NULL)
        ),
        format!("MaxStartDelay={}", or(delay, NULL)),
    ];
    head.into_iter().chain(core_ids).chain(tail).collect()
}

fn flags(held: &Reservation) -> String {
    let flags = [
        (held.has(Flag::Maint), "MAINT"),
        (held.has(Flag::Flex), "FLEX"),
        (held.has(Flag::Overlap), "OVERLAP"),
        (held.has(Flag::IgnoreJobs), "IGNORE_JOBS"),
        (held.has(Flag::Hourly), "HOURLY"),
        (held.has(Flag::Daily), "DAILY"),
        (held.has(Flag::Weekday), "WEEKDAY"),
        (held.has(Flag::Weekend), "WEEKEND"),
        (held.has(Flag::Weekly), "WEEKLY"),
        (held.origin != NodeOrigin::Chosen, "SPEC_NODES"),
        (held.origin == NodeOrigin::All, "ALL_NODES"),
        (held.has(Flag::AnyNodes), "ANY_NODES"),
        (held.has(Flag::Static), "STATIC"),
        (held.has(Flag::PartNodes), "PART_NODES"),
        (held.has(Flag::TimeFloat), "TIME_FLOAT"),
        (held.has(Flag::Replace), "REPLACE"),
        (held.has(Flag::ReplaceDown), "REPLACE_DOWN"),
        (
            held.has(Flag::PurgeComp),
            &format!("PURGE_COMP={}", held.purge_after),
        ),
        (held.has(Flag::NoHoldJobsAfterEnd), "NO_HOLD_JOBS_AFTER_END"),
        (held.has(Flag::Magnetic), "MAGNETIC"),
        (held.has(Flag::UserDelete), "USER_DELETE"),
        (held.has(Flag::ForceStart), "FORCE_START"),
    ];
    text::join(text::chosen(flags), ",")
}
