//! The commands to run next: those of the glossary whose output the paste doesn't hold yet.

use alloc::string::String;
use alloc::vec::Vec;

use super::clue::Case;
use super::cluster::{hosts, is_whole};
use super::nodes;
use crate::explain::glossary::{self, Names};
use crate::import::GATHER_COMMAND;
use crate::import::evidence::{Evidence, Record};

const MOST_COMMANDS: usize = 3;

/// Never empty: where all of them have been run, what is left is to show everything.
pub fn commands(case: &Case, topics: &[&'static str], names: &Names) -> Vec<String> {
    let lacking = topics.iter().filter(|topic| !is_shown(case, topic, names));
    let topics: Vec<&str> = lacking
        .map(|topic| match *topic {
            // Without its id, a job has to be found first.
            "job" if names.job.is_empty() && case.job.is_none() => "own",
            "node" if names.node.is_empty() => "nodes",
            other => other,
        })
        .collect();
    let has = |topic| topics.contains(&topic);
    let mut commands: Vec<String> = Vec::new();
    for topic in &topics {
        // One listing of the queue does for all that are wanted.
        let command = match *topic {
            "own" | "mine" | "queue" if has("queue") && (has("own") || has("mine")) => {
                glossary::command("queue", &Names::default())
            }
            "mine" if has("own") => glossary::command("own", names),
            topic => glossary::command(topic, names),
        };
        let is_new = !commands.contains(&command) && !was_run(case.evidence, &command);
        if commands.len() < MOST_COMMANDS && is_new {
            commands.push(command);
        }
    }
    if commands.is_empty() {
        commands.push(GATHER_COMMAND.into());
    }
    commands
}

/// Whether the paste echoes the command. People cut `scontrol`'s records short, so those are
/// judged by their fields instead.
pub fn was_run(evidence: &Evidence, command: &str) -> bool {
    !command.starts_with("scontrol") && evidence.commands.contains(command)
}

fn is_shown(case: &Case, topic: &str, names: &Names) -> bool {
    let (evidence, cluster, pool) = (case.evidence, case.cluster, &case.pool);
    let is_record = |node: &Record| is_whole(node) && node.get("State").is_some();
    let has_states = cluster
        .nodes
        .records()
        .any(|node| node.get("State").is_some());
    let has_pool =
        !pool.nodes.is_empty() && pool.size.is_none_or(|size| size == pool.nodes.len() as u64);
    match topic {
        "job" => case
            .field("SubmitTime")
            .and(case.field("MinCPUsNode"))
            .is_some(),
        "jobs" => case
            .others("RUNNING")
            .any(|(_, job)| job.get("MinCPUsNode").is_some()),
        "queue" | "mine" => case
            .others("RUNNING")
            .any(|(_, job)| job.get("NumCPUs").is_some()),
        "node" if !names.node.is_empty() => hosts(&names.node)
            .iter()
            .all(|name| cluster.nodes.get(name).is_some_and(is_record)),
        "node" | "nodes" => {
            has_pool && pool.size.is_some() && pool.nodes.iter().all(|(_, node)| is_record(node))
        }
        "sinfo" => has_states && !cluster.partitions.is_empty(),
        "drained" => {
            let named = hosts(&names.node);
            let named = (named.iter()).filter_map(|name| Some((&**name, cluster.nodes.get(name)?)));
            let groups = nodes::groups(pool.nodes.iter().copied().chain(named));
            has_states
                && has_pool
                && groups
                    .iter()
                    .all(|group| !group.is_out() || !group.reason.is_empty())
        }
        "partition" | "partitions" => pool.partition.is_some_and(is_whole),
        "hardware" => !evidence.registrations.is_empty(),
        "reservations" => evidence.none_reserved || !evidence.reservations.is_empty(),
        "licences" => !evidence.licences.is_empty(),
        "topology" => !evidence.topology.is_empty(),
        "qos" => evidence
            .qos
            .records()
            .any(|qos| qos.get("PreemptMode").is_some()),
        "associations" | "access" => evidence
            .associations
            .records()
            .any(|own| own.get("QOS").is_some()),
        "history" => !evidence.history.is_empty() && case.field("TimeLimit").is_some(),
        "config" => evidence.settings.get("NEXT_JOB_ID").is_some(),
        "filters" => cluster.settings.get("JobSubmitPlugins").is_some(),
        "power" => cluster.settings.get("ResumeTimeout").is_some(),
        "version" => evidence.release.is_some(),
        "request" => !case.request.is_empty() && !case.request.is_hearsay,
        _ => false,
    }
}
