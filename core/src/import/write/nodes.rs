//! `NodeName` lines and `gres.conf` from the nodes' records.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Writer, setting, word};
use crate::import::evidence::{Evidence, Record};
use crate::model::arrange::Arrange;
use crate::model::assumption::Fact;
use crate::model::config::Config;
use crate::model::hostlist;
use crate::syntax::conf::records::{pairs, without_comment};
use crate::syntax::limits;
use crate::syntax::source::{Line, statements};
use crate::syntax::values::{count, indexes, is_any, items, outside_brackets};

/// One item of a node's `Gres=`, such as `gpu:a100:4(S:0-1)`.
pub struct ShownGres<'a> {
    pub name: &'a str,
    pub model: Option<&'a str>,
    pub count: u64,
    no_consume: bool,
    sockets: Vec<u32>,
}

pub fn shown_gres(text: &str) -> impl Iterator<Item = ShownGres<'_>> {
    outside_brackets(text).map(|item| {
        let (head, detail) = item
            .rsplit_once('(')
            .filter(|(_, detail)| !detail.starts_with("null"))
            .unwrap_or((item, ""));
        let mut parts = head.split(':');
        let name = parts.next().unwrap_or_default();
        let mut gres = ShownGres {
            name,
            model: None,
            count: 1,
            no_consume: false,
            sockets: Vec::new(),
        };
        let last = head.rsplit(':').next();
        for part in parts.filter(|part| *part != "(null)") {
            match count::<u64>(part) {
                Ok(amount) if last == Some(part) => gres.count = amount.min(1 << 44),
                _ if part == "no_consume" => gres.no_consume = true,
                _ => gres.model = Some(part),
            }
        }
        gres.sockets = detail
            .strip_prefix("S:")
            .and_then(|list| indexes(list.trim_end_matches(')'), limits::CPUS_PER_NODE).ok())
            .unwrap_or_default();
        gres
    })
}

/// Lines that differ only in their nodes, each with its first line in the paste and those nodes.
pub fn grouped<'a, K: Ord + Clone>(
    nodes: impl Iterator<Item = (&'a str, &'a Record)>,
    describe: impl Fn(&Record) -> K,
) -> Vec<(K, u32, String)> {
    let mut groups: BTreeMap<K, (usize, u32, Vec<String>)> = BTreeMap::new();
    for (index, (name, node)) in nodes.enumerate() {
        groups
            .entry(describe(node))
            .or_insert((index, node.line, Vec::new()))
            .2
            .push(word(name));
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.arrange_by_key(|(_, (index, ..))| *index);
    groups
        .into_iter()
        .map(|(key, (_, line, names))| {
            (
                key,
                line,
                hostlist::compress(names.iter().map(String::as_str)),
            )
        })
        .collect()
}

/// Sockets, cores in each and threads in each, or one plain socket if they don't give the CPUs.
fn layout(node: &Record) -> [u64; 3] {
    let cpus = node.number("CPUTot").unwrap_or(1);
    let [sockets, cores, threads] = ["Sockets", "CoresPerSocket", "ThreadsPerCore"]
        .map(|key| node.number(key).unwrap_or(1).clamp(1, 65_535));
    if [sockets * cores, sockets * cores * threads].contains(&cpus) {
        [sockets, cores, threads]
    } else {
        [1, cpus, 1]
    }
}

/// Only a plugin's features differ from the active ones, unless an administrator has been at them.
pub fn can_change_features(evidence: &Evidence) -> bool {
    evidence.settings.get("NodeFeaturesPlugins").is_some()
        || evidence.settings.get("SelectType").is_none()
}

pub fn has_inactive_features(node: &Record) -> bool {
    node.get("ActiveFeatures")
        .is_some_and(|active| items(active).count() < items(node.text("AvailableFeatures")).count())
}

/// What `slurmd -C` printed, as a line of the `hardware` section has it.
fn hardware(report: &Record) -> String {
    let keys = [
        "CPUs",
        "Boards",
        "SocketsPerBoard",
        "CoresPerSocket",
        "ThreadsPerCore",
        "RealMemory",
        "Gres",
    ];
    keys.into_iter()
        .filter_map(|key| Some(setting(key, report.get(key)?)))
        .collect()
}

fn description(node: &Record) -> String {
    let [sockets, cores, threads] = layout(node);
    let mut text = format!(
        " CPUs={} Sockets={sockets} CoresPerSocket={cores} ThreadsPerCore={threads}",
        node.text("CPUTot")
    );
    let system = if node.get("CPUSpecList").is_some() {
        "CPUSpecList"
    } else {
        "CoreSpecCount"
    };
    for (key, usual) in [
        ("RealMemory", ""),
        ("TmpDisk", "0"),
        ("Weight", "1"),
        (system, "0"),
        ("MemSpecLimit", "0"),
    ] {
        text.extend(
            node.get(key)
                .filter(|value| *value != usual)
                .map(|value| setting(key, value)),
        );
    }
    // The cores follow in parentheses.
    let restricted = node.text("RestrictedCoresPerGPU").split('(').next();
    let restricted = restricted.filter(|count| !["", "0"].contains(count));
    text.extend(restricted.map(|count| setting("RestrictedCoresPerGPU", count)));
    text.extend(
        node.any(&["AvailableFeatures", "Features", "ActiveFeatures"])
            .map(|features| setting("Features", features)),
    );
    let item = |gres: ShownGres| {
        // Shares take the type of their GPU by themselves.
        let model = gres.model.filter(|_| !matches!(gres.name, "shard" | "mps"));
        let parts = [
            Some(gres.name),
            model,
            gres.no_consume.then_some("no_consume"),
        ];
        format!(
            "{}:{}",
            parts.into_iter().flatten().collect::<Vec<_>>().join(":"),
            gres.count
        )
    };
    let gres: Vec<String> = shown_gres(node.text("Gres")).map(item).collect();
    text.extend((!gres.is_empty()).then(|| setting("Gres", &gres.join(","))));
    let mut flags = ["State", "StateFlags"]
        .into_iter()
        .flat_map(|key| node.text(key).split(['+', ',', ' ']));
    text.extend(
        flags
            .any(|flag| is_any(flag, &["CLOUD"]))
            .then_some(" State=CLOUD"),
    );
    text
}

/// The node's lines in `gres.conf` for this GRES. Its GPUs are dealt evenly to the sockets that it names.
fn device_lines(node: &Record, name: &str) -> Vec<String> {
    let (cores, mut first, mut lines) = (layout(node)[1], 0, Vec::new());
    for gres in shown_gres(node.text("Gres")).filter(|gres| gres.name == name) {
        if matches!(gres.name, "shard" | "mps") {
            lines.push(format!(" Name={} Count={}", gres.name, gres.count));
        }
        if gres.name != "gpu"
            || gres.count == 0
            || first + gres.count > limits::DEVICES_PER_NODE as u64
        {
            continue;
        }
        let model = gres
            .model
            .map(|model| setting("Type", model))
            .unwrap_or_default();
        let even = gres.count.is_multiple_of(gres.sockets.len() as u64);
        let groups: Vec<&[u32]> = if even {
            gres.sockets.chunks(1).collect()
        } else {
            [&gres.sockets[..]].into()
        };
        for sockets in &groups {
            let last = first + gres.count / groups.len() as u64 - 1;
            let ranges: Vec<String> = sockets
                .iter()
                .map(|socket| u64::from(*socket) * cores)
                .map(|start| format!("{start}-{}", start + cores - 1))
                .collect();
            let near = if ranges.is_empty() {
                String::new()
            } else {
                setting("Cores", &ranges.join(","))
            };
            lines.push(format!(
                " Name=gpu{model} File=/dev/gpu[{first}-{last}]{near}"
            ));
            first = last + 1;
        }
    }
    lines
}

impl Writer<'_> {
    pub(super) fn nodes(&mut self, evidence: &Evidence, given: &Config) {
        let new = || {
            evidence
                .nodes
                .iter()
                .filter(|(name, _)| !given.node_ids.contains_key(*name))
        };
        for (name, _) in
            new().filter(|(_, node)| can_change_features(evidence) && has_inactive_features(node))
        {
            let text = "Features that are available but not active need no reboot.";
            self.assume_of(Fact::NodeState, name, text, None);
        }
        for (text, line, names) in grouped(new(), description) {
            self.add("slurm.conf", line, format!("NodeName={names}{text}"));
        }
        // Of any other node, the report is all that is known, and has become its line.
        let has_line = |name: &str| {
            given.node_ids.contains_key(name)
                || evidence
                    .nodes
                    .get(name)
                    .is_some_and(|node| node.get("State").is_some())
        };
        for (text, line, names) in grouped(
            evidence
                .registrations
                .iter()
                .filter(|(name, _)| has_line(name)),
            hardware,
        ) {
            self.add("hardware", line, format!("NodeName={names}{text}"));
        }
        let written = self.written_devices();
        let lacks = |node: &str, gres: &str| {
            written
                .get(gres)
                .is_none_or(|nodes| !nodes.contains(node) && !nodes.contains("ALL"))
        };
        for gres in ["gpu", "shard", "mps"] {
            let undescribed = evidence.nodes.iter().filter(|(node, _)| lacks(node, gres));
            for (texts, line, names) in grouped(undescribed, |node| device_lines(node, gres)) {
                for text in texts {
                    self.add("gres.conf", line, format!("NodeName={names}{text}"));
                }
            }
        }
        let spans_sockets =
            |node: &Record| shown_gres(node.text("Gres")).any(|gres| gres.sockets.len() > 1);
        if evidence
            .nodes
            .iter()
            .any(|(name, node)| spans_sockets(node) && lacks(name, "gpu"))
        {
            self.assume(
                Fact::Affinity,
                "A node's GPUs are spread evenly over the sockets that its `Gres=` names.",
                Some("slurmd -G"),
            );
        }
    }

    /// The nodes for which `gres.conf` has a line, by GRES. With `AutoDetect`, a file may say less
    /// of the devices than the nodes' records do.
    fn written_devices(&self) -> BTreeMap<String, BTreeSet<String>> {
        let lines: Vec<Line> = (self.sections.get("gres.conf").into_iter().flatten())
            .map(|(number, text)| Line {
                number: *number,
                text,
                derived: true,
            })
            .collect();
        let (mut written, mut room) = (BTreeMap::<_, BTreeSet<_>>::new(), limits::LISTED_NAMES);
        for statement in statements(&lines, without_comment) {
            let fields = pairs(&statement).0;
            let value = |key| {
                fields
                    .iter()
                    .find(|pair| is_any(&pair.key, &[key]))
                    .map(|pair| pair.value.as_str())
            };
            let nodes =
                hostlist::expand(value("NodeName").unwrap_or("ALL"), room.min(limits::NODES))
                    .unwrap_or_default();
            room -= nodes.len();
            if let Some(name) = value("Name") {
                written.entry(name.into()).or_default().extend(nodes);
            }
        }
        written
    }
}
