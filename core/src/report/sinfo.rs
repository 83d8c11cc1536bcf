//! `sinfo`: partitions and nodes, with one line for all the nodes that would print alike.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::format::{Column, FormatFields, Key, Layout, sort, sort_steps};
use super::node::{Base, NodeView};
use super::{Printed, Request, text};
use crate::model::command::CommandOption;
use crate::model::config::NodeShape;
use crate::model::ids::{NodeId, PartitionId};
use crate::model::time::TimeLimit;

const FIELDS: FormatFields = FormatFields(
    "AllocMem::ALLOCMEM Available:a:AVAIL Cores:Y:CORES CPUs:c:CPUS CPUsState:C:CPUS(A/I/O/T)
    DefaultTime:L:DEFAULTTIME Disk:d:TMP_DISK Features:f:AVAIL_FEATURES features_act:b:ACTIVE_FEATURES
    Gres:G:GRES GresUsed::GRES_USED Groups:g:GROUPS MaxCPUsPerNode:B:MAX_CPUS_PER_NODE Memory:m:MEMORY
    NodeAI:A:NODES(A/I) NodeAIOT:F:NODES(A/I/O/T) NodeHost:n:HOSTNAMES NodeList:N:NODELIST
    Nodes:D:NODES OverSubscribe:h:OVERSUBSCRIBE Partition:P:PARTITION PartitionName:R:PARTITION
    PreemptMode:M:PREEMPT_MODE PriorityJobFactor:I:PRIO_JOB_FACTOR PriorityTier:p:PRIO_TIER
    Reason:E:REASON Reservation:i:RESERVATION Root:r:ROOT Size:s:JOB_SIZE Sockets:X:SOCKETS
    SocketCoreThread:z:S:C:T StateCompact:t:STATE StateComplete::STATECOMPLETE StateLong:T:STATE
    Threads:Z:THREADS Time:l:TIMELIMIT TimeStamp:H:TIMESTAMP User:u:USER UserLong:U:USER Weight:w:WEIGHT",
);

const VALID_STATES: &str = "unknown,down,idle,allocated,mixed,future,drain,drained,draining,no_respond,\
    reserved,planned,blocked,cloud,completing,powering_down,powered_down,power_down,powering_up,power_up,\
    inval,fail,maint,reboot,reboot^,external,dynamic_future,dynamic_norm";
const SHORT_STATES: [(&str, &str); 3] = [
    ("resv", "reserved"),
    ("drng", "draining"),
    ("plnd", "planned"),
];

/// One line. It has no nodes where its partition has none to show.
struct Group<'a> {
    partition: PartitionId,
    nodes: Vec<&'a NodeView<'a>>,
}

pub fn print(request: Request) -> Printed {
    if request.has(CommandOption::All) && request.has(CommandOption::Partition) {
        return Err(request
            .error("Conflicting options, -a and -p, specified. Please choose one or the other."));
    } else if request.has(CommandOption::Reservation) {
        return Ok(reservations(request));
    }
    let default = match (
        request.has(CommandOption::Long),
        request.has(CommandOption::Node),
        request.has(CommandOption::ListReasons),
    ) {
        _ if request.has(CommandOption::Summarize) => "%9P %.5a %.10l %.16F %N",
        (true, true, _) => "%8N %.6D %.9P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E",
        (false, true, _) => "%8N %.6D %.9P %6t",
        (true, _, true) => "%20E %12U %19H %6t %N",
        (false, _, true) => "%20E %9u %19H %N",
        (true, ..) => "%9P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %.11i %N",
        (false, ..) => "%9P %.5a %.10l %.6D %.6t %N",
    };
    let mut layout = Layout::of(request, FIELDS, default)?;
    let nodes = chosen_nodes(request)?;
    let mut groups = group(request, &layout, &nodes);
    let order = request
        .value(CommandOption::Sort)
        .unwrap_or(if request.has(CommandOption::Node) {
            "N"
        } else {
            "#P,-t"
        });
    for (letter, sign) in sort_steps(order) {
        if let Some(field) = FIELDS.lettered(letter) {
            sort(&mut groups, sign, |group| {
                sort_key(request, group, field.name, sign)
            });
        }
    }
    if !request.has(CommandOption::Format) && !request.has(CommandOption::LongFormat) {
        let stretches = |column: &&mut Column| {
            column.width > 0 && ["Partition", "NodeList"].contains(&column.field.name)
        };
        for column in layout.columns.iter_mut().filter(stretches) {
            let widths = groups
                .iter()
                .map(|group| value(request, group, column.field.name).len());
            column.width = widths.fold(column.width.max(9), usize::max);
        }
    }
    Ok(request.date_line()
        + &layout.print(request, &groups, |group, column| {
            value(request, group, column.field.name)
        }))
}

fn chosen_nodes<'a>(request: Request<'a>) -> Result<BTreeMap<NodeId, NodeView<'a>>, String> {
    let config = &request.controller.config;
    let asked = request.value(CommandOption::States).or(request
        .has(CommandOption::ListReasons)
        .then_some("down,fail,drain"));
    let asked = asked.filter(|list| !list.eq_ignore_ascii_case("all"));
    let words = asked.into_iter().flat_map(|list| list.split([',', '&']));
    let states: Vec<_> = words
        .map(|word| state_named(request, word))
        .collect::<Result<_, _>>()?;
    let needed = if asked.is_some_and(|list| list.contains('&')) {
        states.len()
    } else {
        states.len().min(1)
    };
    let named = request
        .value(CommandOption::Nodes)
        .map_or(config.all_nodes(), |list| text::nodes_in(config, list));
    let nodes = named
        .iter()
        .map(|id| NodeView::new(request.controller, id))
        .filter(|node| {
            let matching = states
                .iter()
                .filter(|(state, negated)| is_in_state(node, state) != *negated);
            matching.count() >= needed
                && (node.base != Base::Future || request.has(CommandOption::Future))
        });
    Ok(nodes.map(|node| (node.id, node)).collect())
}

/// With whether `~` negates it.
fn state_named(request: Request, word: &str) -> Result<(&'static str, bool), String> {
    let name = word.trim_start_matches('~').to_ascii_lowercase();
    let short = SHORT_STATES
        .into_iter()
        .find(|(short, _)| *short == name)
        .map(|(_, long)| long);
    let state = short.or_else(|| {
        VALID_STATES
            .split(',')
            .find(|state| state.starts_with(&name))
    });
    let lines = || {
        [
            format!("Bad state string: \"{word}\""),
            format!("valid states: {VALID_STATES}"),
        ]
    };
    let state = state.ok_or_else(|| lines().map(|line| request.error(&line)).join("\n"))?;
    Ok((state, word.starts_with('~')))
}

fn is_in_state(node: &NodeView, state: &str) -> bool {
    match state {
        "allocated" => node.busy_cpus > 0,
        "drained" => node.state.flags.drain && !node.is_busy(),
        "draining" => node.state.flags.drain && node.is_busy(),
        "maint" => node.maintenance,
        "reboot" => node.state.reboot.requested,
        "reboot^" => node.state.reboot.issued,
        "no_respond" => node.state.flags.not_responding,
        _ => node
            .full_state()
            .split('+')
            .any(|part| part.eq_ignore_ascii_case(state)),
    }
}

fn group<'a>(
    request: Request,
    layout: &Layout,
    nodes: &'a BTreeMap<NodeId, NodeView<'a>>,
) -> Vec<Group<'a>> {
    let fields = || layout.columns.iter().map(|column| column.field.name);
    let (mut groups, mut places) = (Vec::<Group>::new(), BTreeMap::new());
    for (index, settings) in request.controller.config.partitions.iter().enumerate() {
        let partition = PartitionId::new(index);
        if !request.keeps(CommandOption::Partition, &settings.name)
            || !(request.sees(partition) || request.has(CommandOption::Partition))
        {
            continue;
        }
        let of_partition = fields().filter(|_| !request.has(CommandOption::ListReasons));
        let of_partition: Vec<_> = of_partition
            .filter_map(|field| partition_value(request, partition, field))
            .collect();
        let before = groups.len();
        for node in settings.nodes.iter().filter_map(|id| nodes.get(&id)) {
            let exact = fields()
                .filter(|_| request.has(CommandOption::Exact))
                .flat_map(|field| measures(&node.node.shape, field));
            let of_node: Vec<_> = fields()
                .filter_map(|field| node_value(request, node, field))
                .collect();
            let alone = request.has(CommandOption::Node).then_some((index, node.id));
            let likeness = (
                of_partition.clone(),
                of_node,
                exact.collect::<Vec<_>>(),
                alone,
            );
            let place = *places.entry(likeness).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), || Group {
                partition,
                nodes: Vec::new(),
            });
            groups[place].nodes.push(node);
        }
        if groups.len() == before
            && !request.has(CommandOption::Node)
            && fields().any(|field| field.starts_with("Partition"))
        {
            groups.push(Group {
                partition,
                nodes: Vec::new(),
            });
        }
    }
    for group in &mut groups {
        let mut seen = BTreeSet::new();
        group.nodes.retain(|node| seen.insert(node.id));
    }
    groups
}

fn sort_key(request: Request, group: &Group, field: &str, sign: char) -> Key {
    let first = group.nodes.first();
    Key::Number(match field {
        "Partition" | "PartitionName" if sign == '#' => group.partition.0.into(),
        "StateCompact" | "StateLong" => first.map_or(0, |node| node.state_rank()),
        "NodeList" | "NodeHost" => group
            .nodes
            .iter()
            .map(|node| node.id.0.into())
            .min()
            .unwrap_or(-1),
        "Time" => {
            let limit = request
                .controller
                .config
                .partition(group.partition)
                .max_time;
            limit.finite().map_or(i64::MAX, |limit| limit.0)
        }
        _ => {
            let text = value(request, group, field);
            let number = text
                .split(['+', '/'])
                .next()
                .and_then(|digits| digits.parse().ok());
            return number.map_or(Key::Text(text), Key::Number);
        }
    })
}

fn value(request: Request, group: &Group, field: &str) -> String {
    let nodes = || group.nodes.iter();
    let is_out = |node: &NodeView| node.state.flags.drain || node.base == Base::Down;
    let busy = nodes().filter(|node| node.is_busy()).count();
    let other = nodes()
        .filter(|node| !node.is_busy() && is_out(node))
        .count();
    let (total, idle) = (group.nodes.len(), group.nodes.len() - busy - other);
    match field {
        "Nodes" => total.to_string(),
        "NodeAI" => format!("{busy}/{idle}"),
        "NodeAIOT" => format!("{busy}/{idle}/{other}/{total}"),
        "NodeList" => request
            .controller
            .config
            .hostlist(&nodes().map(|node| node.id).collect()),
        "CPUsState" => {
            let mut counts = [0u64; 4];
            for node in nodes() {
                let (cpus, busy) = (u64::from(node.node.shape.cpus), u64::from(node.busy_cpus));
                counts[0] += busy;
                counts[if is_out(node) { 2 } else { 1 }] += cpus - busy;
                counts[3] += cpus;
            }
            text::join(counts, "/")
        }
        _ => partition_value(request, group.partition, field)
            .or_else(|| node_value(request, group.nodes.first()?, field))
            .unwrap_or_else(|| least(group, field)),
    }
}

/// A measure that differs within the group is its least, with a `+`.
fn least(group: &Group, field: &str) -> String {
    let measured: Vec<_> = group
        .nodes
        .iter()
        .map(|node| measures(&node.node.shape, field))
        .collect();
    let Some(first) = measured.first() else {
        return if field.starts_with("State") {
            "n/a".into()
        } else {
            String::new()
        };
    };
    let part = |place: usize| {
        let values = || measured.iter().map(|values| values[place]);
        format!(
            "{}{}",
            values().min().unwrap_or(0),
            if values().min() == values().max() {
                ""
            } else {
                "+"
            }
        )
    };
    text::join((0..first.len()).map(part), ":")
}

fn measures(shape: &NodeShape, field: &str) -> Vec<u64> {
    let layout = [
        shape.sockets,
        shape.cores_per_socket,
        shape.threads_per_core,
    ]
    .map(u64::from);
    Vec::from([match field {
        "SocketCoreThread" => return layout.into(),
        "Sockets" => layout[0],
        "Cores" => layout[1],
        "Threads" => layout[2],
        "CPUs" | "CPUsState" => shape.cpus.into(),
        "Disk" => shape.tmp_disk,
        "Memory" => shape.memory,
        "Weight" => shape.weight.into(),
        _ => return Vec::new(),
    }])
}

fn node_value(request: Request, node: &NodeView, field: &str) -> Option<String> {
    let state = node.state;
    let author = state
        .reason
        .as_ref()
        .map(|_| &request.controller.users[state.reason_user.index()]);
    Some(match field {
        "AllocMem" => node.busy_memory().to_string(),
        "Features" => node.features(),
        "features_act" => node.active_features(),
        "Gres" => node.gres(),
        "GresUsed" => node.gres_used(),
        "NodeHost" => node.node.name.clone(),
        "Reason" => text::or(state.reason.as_ref(), "none"),
        "Reservation" => text::or(node.reservation, ""),
        "StateCompact" => node.state_names().1,
        "StateComplete" => node.full_state().to_ascii_lowercase(),
        "StateLong" => node.state_names().0,
        "TimeStamp" => text::moment(author.map(|_| state.reason_time)),
        "User" => text::or(author.map(|user| &user.name), "Unknown"),
        "UserLong" => text::or(
            author.map(|user| format!("{}({})", user.name, user.uid)),
            "Unknown",
        ),
        _ => return None,
    })
}

fn partition_value(request: Request, id: PartitionId, field: &str) -> Option<String> {
    let config = &request.controller.config;
    let partition = config.partition(id);
    let time = |limit: TimeLimit| text::or(limit.finite().map(text::short_duration), "infinite");
    Some(match field {
        "Available" => format!("{:?}", partition.state).to_ascii_lowercase(),
        "DefaultTime" => text::or(partition.default_time.map(time), "n/a"),
        "Groups" => text::list_or(partition.groups.iter().flatten(), "all"),
        "MaxCPUsPerNode" => text::or(partition.max_cpus_per_node, "UNLIMITED"),
        "OverSubscribe" => text::oversubscribe(partition.oversubscribe),
        "Partition" if config.default_partition == Some(id) => format!("{}*", partition.name),
        "Partition" | "PartitionName" => partition.name.clone(),
        "PreemptMode" => {
            text::preempt_mode(partition.preempt_mode.unwrap_or(config.preemption.mode))
        }
        "PriorityJobFactor" => partition.priority_job_factor.to_string(),
        "PriorityTier" => partition.priority_tier.to_string(),
        "Root" => text::yes_no(partition.root_only).to_ascii_lowercase(),
        "Size" => match partition.min_nodes.max(1) {
            least if partition.max_nodes == Some(least) => least.to_string(),
            least => format!("{least}-{}", text::or(partition.max_nodes, "infinite")),
        },
        "Time" => time(partition.max_time),
        _ => return None,
    })
}

fn reservations(request: Request) -> String {
    let controller = request.controller;
    if controller.reservations.iter().next().is_none() {
        return "No reservations in the system\n".into();
    }
    let title = [
        "RESV_NAME",
        "STATE",
        "START_TIME",
        "END_TIME",
        "DURATION",
        "NODELIST",
    ]
    .map(String::from);
    let mut rows = Vec::from_iter((!request.has(CommandOption::Noheader)).then_some(title));
    rows.extend(controller.reservations.iter().map(|held| {
        let state = if (held.start..=held.end).contains(&controller.now) {
            "ACTIVE"
        } else {
            "INACTIVE"
        };
        let [start, end] = [held.start, held.end].map(|moment| moment.to_string());
        let length = (held.end - held.start).to_string();
        [
            held.name.clone(),
            state.into(),
            start,
            end,
            length,
            controller.config.hostlist(&held.nodes),
        ]
    }));
    let width = rows
        .iter()
        .map(|row| row[0].len())
        .fold(9, usize::max)
        .min(super::format::MAX_WIDTH);
    let line = |[name, state, start, end, length, nodes]: &[String; 6]| {
        format!("{name:width$}  {state:>8}  {start:>19}  {end:>19}  {length:>11}  {nodes}\n")
    };
    rows.iter().map(line).collect()
}
