//! Nodes that are out of service, and what Slurm or their hardware says of it.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::clue::{Case, Clue, hostlist, known_if};
use super::cluster::{self, Cluster, hosts};
use crate::explain::glossary::{self, Check, GlossaryEntry, Names};
use crate::explain::words::{self, agree, brief, cut};
use crate::import::evidence::{Evidence, Record};
use crate::model::arrange::Arrange;
use crate::model::option::JobOption;
use crate::syntax::values::split_digits;
use crate::view::{Certainty, RemedyKind};

type Node<'a> = (&'a str, &'a Record);

/// Nodes in one state for one reason.
pub struct NodesByState<'a> {
    pub nodes: Vec<Node<'a>>,
    pub state: &'a str,
    /// Without who gave it and when.
    pub reason: &'a str,
    pub states: Vec<GlossaryEntry>,
}

/// The largest first.
pub fn groups<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> Vec<NodesByState<'a>> {
    let mut alike = BTreeMap::<_, Vec<Node>>::new();
    for (name, node) in nodes {
        let reason = node.text("Reason").split(" [").next().unwrap_or_default();
        let reason = if reason == "none" { "" } else { reason };
        let key = (node.text("State"), node.text("StateFlags"), reason);
        alike.entry(key).or_default().push((name, node));
    }
    let mut known = BTreeMap::new();
    let mut groups: Vec<NodesByState> = alike
        .into_iter()
        .map(|((state, flags, reason), nodes)| {
            let states = known.entry((state, flags));
            let states =
                states.or_insert_with(|| glossary::node_states(&format!("{state}+{flags}")));
            NodesByState {
                nodes,
                state,
                reason,
                states: states.clone(),
            }
        })
        .collect();
    groups.arrange_by_key(|group| core::cmp::Reverse(group.nodes.len()));
    groups
}

impl NodesByState<'_> {
    fn state_with(&self, check: Check) -> Option<&GlossaryEntry> {
        self.states
            .iter()
            .rfind(|state| state.checks.contains(&check))
    }

    /// `sinfo -R` lists only such nodes, and doesn't say their state.
    pub fn is_out(&self) -> bool {
        self.state_with(Check::Outage).is_some()
            || (self.state.is_empty() && !self.reason.is_empty())
    }

    /// What explains the group best.
    pub fn entry(&self) -> Option<GlossaryEntry> {
        let of_state = self.state_with(Check::Outage).or(self.states.last());
        glossary::drain_reason(self.reason).or(of_state.cloned())
    }

    /// Such as "w[1-2] are out of service (drain: Low RealMemory)", with what is behind that.
    pub fn clue(&self, evidence: &Evidence) -> Clue {
        let (list, first) = (hostlist(&self.nodes), self.nodes[0]);
        let mut logged = lines_about(evidence, first.0).filter(|_| self.reason.is_empty());
        let told =
            glossary::drain_reason(self.reason).or_else(|| logged.find_map(glossary::drain_reason));
        let reason = cut(self.reason.split(" (").next().unwrap_or_default(), 50);
        let shown: Vec<&str> = [self.state, &reason]
            .into_iter()
            .filter(|word| !word.is_empty())
            .collect();
        let is = agree(self.nodes.len(), "is", "are");
        let fact = format!(
            "{} {is} out of service ({}).",
            brief(&list),
            shown.join(": ")
        );
        let entry = told.clone().or_else(|| self.entry()).unwrap_or_default();
        let mut clue = Clue::new(Certainty::Likely, fact.clone(), &[first.1.line]);
        let measured = shortfall(evidence, first, self.reason, &entry);
        if let Some(short) = &measured {
            clue.finding.sentence = format!("{fact} {}", short.sentence);
            clue.certainty = Certainty::Known;
        } else if told.is_some() {
            clue.finding.sentence = format!("{fact} {}", entry.meaning);
            clue.explains = entry.name;
            clue.certainty = known_if(entry.causes.is_empty());
        } else if !self.reason.is_empty() {
            clue.finding.sentence = format!(
                "{fact} That reason is none of Slurm's own, so ask the site's administrators."
            );
            clue.certainty = Certainty::Known;
            clue.nodes = list;
            return clue;
        } else if let [_, .., mark] = &self.states[..] {
            clue.finding.sentence = format!("{fact} {}", mark.meaning);
            clue.explains = mark.name;
        }
        let names = Names {
            node: list,
            ..Names::default()
        };
        clue.cure = entry.cure(&names);
        clue.is_of_hardware = measured.is_some() || told.is_some();
        if let Some(setting) = measured.map(|short| short.setting).or(unmeasured(&entry)) {
            clue = corrected(clue, &names, &setting);
        }
        (clue.causes, clue.topics, clue.nodes) = (entry.causes, entry.topics, names.node);
        clue
    }
}

/// A node that has less than its line says.
struct Shortfall {
    sentence: String,
    /// What its line should say, such as `RealMemory=63800`.
    setting: String,
}

fn unmeasured(entry: &GlossaryEntry) -> Option<String> {
    let setting = match entry.checks[..] {
        [Check::Memory] => "the RealMemory that slurmd -C prints on the node",
        [Check::Cpus] => "the sockets, cores and threads that slurmd -C prints on the node",
        _ => return None,
    };
    Some(setting.into())
}

/// Slurm refuses to resume a node until its line is right, so that comes first.
fn corrected(clue: Clue, names: &Names, setting: &str) -> Clue {
    let summary = format!(
        "First correct the line of {} in slurm.conf to {setting}, on every host, and restart slurmctld and slurmd. Slurm refuses to resume the node before that.",
        brief(&names.node)
    );
    let resume = names.fill("scontrol update NodeName={node} State=RESUME");
    Clue {
        is_of_hardware: true,
        ..clue.cured(RemedyKind::Configuration, summary, [resume].into())
    }
}

/// The two sides of `(reported:63800 < 100.00% of configured:64000)`, or of `(3 < 4)`.
fn sides(text: &str) -> Option<(u64, u64)> {
    let (left, right) = text.split_once(" < ")?;
    let last_number = |side: &str| {
        split_digits(side.rsplit([':', '(', ' ']).next()?)
            .0
            .parse()
            .ok()
    };
    Some((last_number(left)?, last_number(right.split(')').next()?)?))
}

/// The last messages that name a node.
fn lines_about<'a>(evidence: &'a Evidence, name: &'a str) -> impl Iterator<Item = &'a str> {
    let texts = evidence
        .messages
        .iter()
        .rev()
        .map(|message| message.text.as_str());
    texts
        .filter(move |text| text.split([' ', '=', ':', ',']).any(|word| word == name))
        .take(50)
}

fn shortfall(
    evidence: &Evidence,
    (name, node): Node,
    reason: &str,
    entry: &GlossaryEntry,
) -> Option<Shortfall> {
    let hardware = evidence.registrations.get(name);
    let is_same =
        |text: &&str| glossary::drain_reason(text).is_some_and(|own| own.name == entry.name);
    let told =
        sides(reason).or_else(|| lines_about(evidence, name).filter(is_same).find_map(sides));
    let compared = |check, amount: fn(&Record) -> Option<u64>| {
        let found = || {
            amount(hardware?)
                .zip(amount(node))
                .filter(|(has, said)| has < said)
        };
        told.filter(|_| entry.checks == [check]).or_else(found)
    };
    let memory = compared(Check::Memory, |node| node.number("RealMemory"));
    let memory = memory.map(|(has, said)| Shortfall {
        sentence: format!(
            "{name} has {has} MB, and its line in slurm.conf says RealMemory={said}."
        ),
        setting: format!("RealMemory={has} or less"),
    });
    let cpus = compared(Check::Cpus, cluster::cpus).and_then(|(has, said)| {
        let keys = [
            "CPUs",
            "Boards",
            "SocketsPerBoard",
            "CoresPerSocket",
            "ThreadsPerCore",
        ];
        let shape = keys
            .iter()
            .filter_map(|key| Some(format!("{key}={}", hardware?.get(key)?)));
        let shape = shape.collect::<Vec<_>>().join(" ");
        Some(Shortfall {
            sentence: format!(
                "{name} has {}, and its line in slurm.conf gives it {said}.",
                words::count(has, "CPU")
            ),
            setting: Some(shape)
                .filter(|shape| !shape.is_empty())
                .or(unmeasured(entry))?,
        })
    });
    // The node stays invalid until both are right.
    cpus.into_iter()
        .chain(memory)
        .reduce(|cpus, memory| Shortfall {
            sentence: format!("{} {}", cpus.sentence, memory.sentence),
            setting: format!("{} {}", cpus.setting, memory.setting),
        })
}

/// The first node whose `slurmd -C` shows less than its line.
pub fn overstated<'a>(evidence: &'a Evidence, cluster: &Cluster) -> Option<(&'a str, Clue)> {
    evidence.registrations.iter().find_map(|(name, hardware)| {
        let node = cluster.nodes.get(name)?;
        let short = shortfall(evidence, (name, node), "", &GlossaryEntry::default())?;
        let sentence = format!(
            "{} Slurm drains a node that has less than its line says.",
            short.sentence
        );
        let names = Names {
            node: name.into(),
            ..Names::default()
        };
        let clue = Clue::new(Certainty::Known, sentence, &[hardware.line, node.line]);
        Some((name, corrected(clue, &names, &short.setting)))
    })
}

/// What a line of a log says of the node that it names.
pub fn logged(case: &Case) -> Option<Clue> {
    let (name, unknown) = (case.names.node.as_str(), Record::default());
    let node = case.cluster.nodes.get(name).unwrap_or(&unknown);
    let short =
        shortfall(case.evidence, (name, node), case.said, case.entry).filter(|_| !name.is_empty());
    let Some(short) = short else {
        let clue = Clue::new(Certainty::Likely, case.entry.meaning.clone(), &[case.line])
            .explaining(case.entry);
        return Some(corrected(clue, &case.names, &unmeasured(case.entry)?));
    };
    let sentence = format!(
        "{} Slurm drains a node that has less than its line says.",
        short.sentence
    );
    let clue = Clue::new(Certainty::Known, sentence, &[case.line]);
    Some(corrected(clue, &case.names, &short.setting))
}

/// The nodes that the job has, names, or that Slurm's reason lists.
pub fn named(case: &Case) -> Vec<String> {
    let listed = case
        .said
        .split_once("UnavailableNodes:")
        // In a sentence, more words or Markdown may follow.
        .and_then(|(_, list)| list.split_whitespace().next())
        .map(|list| list.trim_matches(['*', '`']));
    let list = case
        .field("NodeList")
        .or(case.request.text(JobOption::Nodelist))
        .or(listed);
    hosts(list.unwrap_or_default())
}

pub fn outage(case: &Case) -> Option<Clue> {
    let pool = &case.pool;
    if let Some(partition) = pool.partition.filter(|partition| {
        partition.text("Nodes").is_empty()
            && !partition.is_cut("Nodes")
            && partition.get("State").is_some()
            && pool.nodes.is_empty()
    }) {
        let sentence = format!(
            "The paste shows no nodes in {}. They may be cloud nodes, which sinfo hides while they are off, or the partition may have none.",
            pool.place
        );
        return Some(
            Clue::new(Certainty::Likely, sentence, &[partition.line]).then(&["nodes", "partition"]),
        );
    }
    let mut wanted = hosts(
        case.field("NodeList")
            .or(case.request.text(JobOption::Nodelist))
            .unwrap_or_default(),
    );
    wanted.sort_unstable();
    let own = case.cluster.nodes.iter().filter(|(name, _)| {
        wanted
            .binary_search_by(|own| own.as_str().cmp(name))
            .is_ok()
    });
    let all = if wanted.is_empty() {
        groups(pool.nodes.iter().copied())
    } else {
        groups(own)
    };
    let out: Vec<&NodesByState> = all.iter().filter(|group| group.is_out()).collect();
    let lacks_states = !pool.nodes.is_empty() && all.iter().all(|group| group.state.is_empty());
    let is_said_down = case.entry.topics.first() == Some(&"drained") && case.job.is_some();
    if out.is_empty() && lacks_states && is_said_down && case.evidence.registrations.is_empty() {
        let sentence = "Slurm reports the nodes down, drained or otherwise unavailable, and the paste shows no node's state.";
        return Some(Clue::new(Certainty::Likely, sentence.into(), &[case.line]));
    }
    let Some(largest) = out.first() else {
        return overstated(case.evidence, case.cluster).map(|(_, clue)| Clue {
            certainty: if case
                .cluster
                .nodes
                .records()
                .any(|node| node.get("State").is_some())
            {
                Certainty::Unknown
            } else {
                Certainty::Likely
            },
            ..clue.then(&["drained"])
        });
    };
    let lost = out
        .iter()
        .map(|group| group.nodes.len() as u64)
        .sum::<u64>();
    let size = pool.size.unwrap_or(pool.nodes.len() as u64);
    let needed = case
        .request
        .count(JobOption::Nodes)
        .map_or(1, |nodes| nodes.0);
    let mut clue = largest.clue(case.evidence);
    let others = out[1..]
        .iter()
        .take(5)
        .map(|group| group.clue(case.evidence).finding.sentence);
    clue.details.extend(others);
    if wanted.is_empty() {
        let left = size.saturating_sub(lost);
        clue.details.insert(
            0,
            format!(
                "That leaves {left} of the {} in {}, and the job needs {needed}.",
                words::count(size, "node"),
                pool.place
            ),
        );
        if left >= needed {
            // Slurm's own list of unavailable nodes makes them the likely cause all the same.
            let listed = named(case);
            let is_listed = largest
                .nodes
                .iter()
                .any(|(name, _)| listed.iter().any(|own| own == name));
            clue.certainty = if is_listed {
                Certainty::Likely
            } else {
                Certainty::Unknown
            };
        } else if pool.size.is_none() {
            clue.certainty = Certainty::Likely;
        }
    }
    Some(clue)
}

pub fn power(case: &Case) -> Option<Clue> {
    let list = case.field("NodeList")?;
    let own = named(case);
    let shown = own
        .iter()
        .filter_map(|name| Some((name.as_str(), case.cluster.nodes.get(name)?)));
    let shown = groups(shown);
    let starting = shown
        .iter()
        .find(|group| group.state_with(Check::Power).is_some())?;
    let elapsed = case
        .field("RunTime")
        .and_then(|time| crate::syntax::values::duration(time).ok());
    let after = elapsed.map(|time| format!(" after {}", words::duration(time)));
    let sentence = format!(
        "{} {} still powering up{}, so the job's script has not begun. ResumeProgram starts a node, and Slurm gives up on it at ResumeTimeout.",
        brief(&hostlist(&starting.nodes)),
        agree(starting.nodes.len(), "is", "are"),
        after.unwrap_or_default()
    );
    let lines = [case.line, starting.nodes[0].1.line];
    Some(Clue {
        nodes: list.into(),
        ..Clue::new(Certainty::Likely, sentence, &lines)
    })
}
