//! The nodes that are out of service, powered down, or without some of their features.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::nodes::{can_change_features, grouped, has_inactive_features};
use super::{Writer, setting};
use crate::import::evidence::{Evidence, Record};
use crate::model::assumption::Fact;
use crate::model::config::Config;
use crate::model::node_state::Power;
use crate::syntax::values::is_any;

/// Each word of the `state` section, and the others that `sinfo` and older releases have for it.
const WORDS: [(&str, &[&str]); 12] = [
    ("DOWN", &[]),
    ("DRAIN", &["DRAINED", "DRAINING", "DRNG"]),
    ("FAIL", &["FAILING", "FAILG"]),
    ("FUTURE", &["FUTR"]),
    ("INVALID_REG", &["INVAL", "INVALID"]),
    ("POWERED_DOWN", &["POWER"]),
    ("POWERING_DOWN", &[]),
    ("POWERING_UP", &["POW_UP", "POWER_UP"]),
    ("NOT_RESPONDING", &["NO_RESPOND"]),
    ("POWER_DOWN", &["POW_DN"]),
    ("REBOOT_ISSUED", &[]),
    ("REBOOT_REQUESTED", &["REBOOT", "BOOT"]),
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
    if words.contains(&"REBOOT_ISSUED") {
        words.retain(|word| *word != "REBOOT_REQUESTED");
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
        // What is shown outranks what the node's line and hardware suggest.
        let is_belied = |(name, node): &(&str, &Record)| {
            let own = config.node(config.node_ids[*name]);
            let is_plain = own.initial_state.power == Power::Up && own.shortfalls.is_empty();
            !is_plain && node.get("State").is_some() && words(node).is_empty()
        };
        let in_service = grouped(known().filter(is_belied), |_| {
            Some(String::from(" State=IDLE"))
        });
        let can_change_features = can_change_features(evidence);
        let active = grouped(
            known().filter(|(_, node)| !can_change_features && has_inactive_features(node)),
            |node| Some(setting("ActiveFeatures", node.text("ActiveFeatures"))),
        );
        for (text, line, names) in [grouped(known(), condition), in_service, active].concat() {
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
