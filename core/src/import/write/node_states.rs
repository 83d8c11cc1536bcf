//! The nodes that are out of service or powered down.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::nodes::grouped;
use super::{Writer, setting};
use crate::import::evidence::{Evidence, Record};
use crate::model::assumption::Fact;
use crate::model::config::Config;
use crate::syntax::values::is_any;

/// Each word of the `state` section, and the others that `sinfo` and older releases have for it.
const WORDS: [(&str, &[&str]); 9] = [
    ("DOWN", &["REBOOT_ISSUED"]),
    ("DRAIN", &["DRAINED", "DRAINING", "DRNG"]),
    ("FAIL", &["FAILING", "FAILG"]),
    ("FUTURE", &["FUTR"]),
    ("INVALID_REG", &["INVAL", "INVALID"]),
    ("POWERED_DOWN", &["POWER"]),
    ("POWERING_DOWN", &[]),
    ("POWERING_UP", &["POW_UP", "POWER_UP"]),
    ("NOT_RESPONDING", &["NO_RESPOND"]),
];

/// How the reasons begin that the controller gives a node which registers with too little.
const REGISTRATION_REASONS: [&str; 2] = ["Low ", "gres/"];

/// `sinfo -R` lists the nodes that are out of service, and by default not their state.
fn shows_only_a_reason(node: &Record) -> bool {
    node.get("State").is_none() && node.get("Reason").is_some()
}

fn words(node: &Record) -> Vec<&'static str> {
    if shows_only_a_reason(node) {
        let reason = node.text("Reason");
        return [match reason {
            "Not responding" => "DOWN",
            _ if REGISTRATION_REASONS
                .iter()
                .any(|start| reason.starts_with(start)) =>
            {
                "INVALID_REG"
            }
            _ => "DRAIN",
        }]
        .into();
    }
    let shown: Vec<&str> = ["State", "StateFlags"]
        .into_iter()
        .flat_map(|key| {
            node.text(key)
                .split(|c: char| !c.is_ascii_alphabetic() && c != '_')
        })
        .collect();
    let is_shown = |(word, others): &(&str, &[&str])| {
        shown
            .iter()
            .any(|part| is_any(part, &[word]) || is_any(part, others))
    };
    let mut words: Vec<&str> = WORDS
        .into_iter()
        .filter(is_shown)
        .map(|(word, _)| word)
        .collect();
    // One that is off or booting is not expected to answer, and Slurm gives it jobs all the same.
    if words.contains(&"POWERED_DOWN") || words.contains(&"POWERING_UP") {
        words.retain(|word| *word != "NOT_RESPONDING");
    }
    words
}

fn condition(node: &Record) -> Option<String> {
    let words = words(node);
    let reason = node
        .get("Reason")
        .and_then(|reason| reason.split(" [").next());
    let reason = reason.map(|reason| setting("Reason", reason));
    (!words.is_empty()).then(|| format!(" State={}{}", words.join("+"), reason.unwrap_or_default()))
}

impl Writer<'_> {
    pub(super) fn node_states(&mut self, evidence: &Evidence, config: &Config) {
        let known =
            || (evidence.nodes.iter()).filter(|(name, _)| config.node_ids.contains_key(*name));
        for (text, line, names) in grouped(known(), condition) {
            if let Some(text) = text {
                self.add("state", line, format!("NodeName={names}{text}"));
            }
        }
        // A configuration by itself is about no moment.
        let is_unseen = |name: &&String| {
            evidence
                .nodes
                .get(name)
                .is_none_or(|node| node.any(&["State", "Reason"]).is_none())
        };
        for name in config
            .node_ids
            .keys()
            .filter(|_| !evidence.jobs.is_empty())
            .filter(is_unseen)
        {
            let text =
                "Nodes whose state is not shown are in service, and run only the listed jobs.";
            self.assume_of(Fact::NodeState, name, text, Some("scontrol -o show node"));
        }
        for (name, _) in known().filter(|(_, node)| shows_only_a_reason(node)) {
            let text = "Nodes that show a reason but no state are in the state that it suggests.";
            self.assume_of(Fact::NodeState, name, text, Some("scontrol -o show node"));
        }
    }
}
