//! Makes an answer of Slurm's words and the clues around them.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::clue::{Case, Clue, hostlist, known_if};
use super::request::Request;
use super::topic::{self, MessageSource, Topic, Words};
use super::{Paste, Told, accounts, faults, fit, next, nodes, queue, script};
use crate::explain::glossary::{self, Check, GlossaryEntry, Names};
use crate::explain::words::{brief, cut};
use crate::explain::{summary, words};
use crate::import::evidence::Record;
use crate::import::job_state;
use crate::import::message::MessageKind;
use crate::model::arrange::Arrange;
use crate::model::option::JobOption;
use crate::syntax::catalog::Catalog;
use crate::view::{Answer, Blocker, Certainty, Finding};

/// What is held against a request of which Slurm has said nothing.
const OF_A_REQUEST: [Check; 9] = [
    Check::Outage,
    Check::Size,
    Check::Cpus,
    Check::Memory,
    Check::Gres,
    Check::Features,
    Check::Time,
    Check::Closed,
    Check::Script,
];

/// What Slurm said of a topic.
#[derive(Default)]
struct Saying<'a> {
    question: String,
    said: &'a str,
    line: u32,
    entry: GlossaryEntry,
    node: &'a str,
    job: Option<(&'a str, &'a Record)>,
}

pub fn answer(paste: &Paste, topic: &Topic) -> Told {
    let (evidence, cluster) = (&paste.evidence, &paste.cluster);
    let label = topic.label(evidence);
    let saying = saying(paste, topic, &label);
    let request = Request::of(evidence, saying.job, saying.line);
    let partition = cluster.partition_of(request.text(JobOption::Partition));
    let user = saying
        .job
        .and_then(|(_, job)| job.whole("UserId")?.split('(').next());
    let typed_by = evidence
        .submissions
        .last()
        .and_then(|typed| typed.user.as_deref());
    let name = |option| String::from(request.text(option).unwrap_or_default());
    let names = Names {
        job: label,
        node: saying.node.into(),
        partition: partition.unwrap_or_default().into(),
        user: user.or(typed_by).unwrap_or_default().into(),
        account: name(JobOption::Account),
        qos: name(JobOption::Qos),
        reservation: name(JobOption::Reservation),
    };
    let mut case = Case {
        evidence,
        cluster,
        pool: cluster.pool(partition),
        job: saying.job.map(|(_, job)| job),
        request,
        said: saying.said,
        line: saying.line,
        entry: &saying.entry,
        names,
    };
    if case.names.node.is_empty() {
        let named = nodes::named(&case);
        case.names.node = crate::model::hostlist::compress(named.iter().map(String::as_str));
    }
    let mut clues = own_clues(&case, topic);
    clues.extend(faults::signs(&case));
    // A node's own words are about the node, not about a request.
    let is_of_node = matches!(topic, Topic::Node(_))
        || glossary::drain_reason(case.said).is_some_and(|own| own == *case.entry);
    let checks = case.entry.checks.iter().filter(|_| !is_of_node);
    clues.extend(checks.filter_map(|check| look(&case, *check)));
    clues.arrange_by_key(|clue| clue.certainty);
    let shows_cause = clues
        .iter()
        .any(|clue| clue.certainty != Certainty::Unknown);
    let is_of_hardware = clues
        .first()
        .is_some_and(|clue| clue.certainty != Certainty::Unknown && clue.is_of_hardware);
    let lacks_reason = matches!(topic, Topic::Node(name)
        if shows_cause && cluster.nodes.get(name).is_some_and(|node| node.get("Reason").is_none()));
    let refusal = match topic {
        Topic::Words(words) if matches!(words.source, MessageSource::Refusal { .. }) => Some(words),
        _ => None,
    };
    Told {
        answer: Answer {
            question: saying.question.clone(),
            ..compose(&case, clues)
        },
        shows_cause,
        is_of_refusal: refusal.is_some(),
        is_beyond_replay: is_of_hardware
            || lacks_reason
            || refusal.is_some_and(|words| !words.site.is_empty() && words.detail.is_none()),
    }
}

fn look(case: &Case, check: Check) -> Option<Clue> {
    match check {
        Check::Size => fit::size(case),
        Check::Cpus => fit::cpus(case),
        Check::Memory => fit::memory(case),
        Check::Gres => fit::generic_resources(case),
        Check::Features => fit::features(case),
        Check::Time => fit::time(case),
        Check::Partition => fit::partition(case),
        Check::Closed => fit::closed(case),
        Check::Array => fit::array(case),
        Check::Licences => fit::licences(case),
        Check::Access => accounts::access(case),
        Check::Limits => accounts::limits(case),
        Check::Script => script::misread(case),
        Check::Outage => nodes::outage(case),
        Check::Power => nodes::power(case),
        Check::Holder => queue::holder(case),
        Check::Busy => queue::busy(case),
        Check::Ahead => queue::ahead(case),
        Check::Dependency => queue::dependency(case),
        Check::Begin => queue::begin(case),
        Check::Reservation => queue::reservation(case),
        Check::Maintenance => queue::maintenance(case),
    }
}

/// An entry for what the glossary has no words for.
fn unlisted(meaning: &str, topics: &[&'static str]) -> GlossaryEntry {
    let mut entry = GlossaryEntry::default();
    (entry.meaning, entry.topics) = (meaning.into(), topics.into());
    entry
}

fn saying<'a>(paste: &'a Paste, topic: &'a Topic, label: &str) -> Saying<'a> {
    let job = match label {
        "" => String::from("the job"),
        _ => format!("job {}", brief(label)),
    };
    match topic {
        Topic::Job(label, record) => of_job(paste, &job, label, record),
        Topic::Words(words) => of_words(paste, &job, words),
        Topic::Node(name) => {
            let node = paste.cluster.nodes.get(name);
            let groups = nodes::groups(node.map(|node| (*name, node)));
            let group = groups.first();
            let is_out = group.is_some_and(nodes::NodesByState::is_out);
            let said = group.map(|group| {
                if group.state.is_empty() {
                    group.reason
                } else {
                    group.state
                }
            });
            let entry = group
                .and_then(nodes::NodesByState::entry)
                .filter(|_| is_out);
            let of_state = group
                .and_then(|group| group.states.last())
                .map(|state| unlisted(&state.meaning, &["node", "queue"]));
            Saying {
                question: format!(
                    "Why does {} {}?",
                    brief(name),
                    if is_out {
                        "take no jobs"
                    } else {
                        "stand as it does"
                    }
                ),
                said: said.unwrap_or_default(),
                line: node.map_or(0, |node| node.line),
                entry: entry.or(of_state).unwrap_or_else(|| {
                    unlisted("The paste doesn't show the node's state.", &["node"])
                }),
                node: name,
                job: None,
            }
        }
        Topic::Request(line) => {
            let meaning = "The paste has a request, and nothing that Slurm said of it. Add the error, or the job's row in squeue.";
            let mut entry = unlisted(meaning, &["job", "nodes", "partition"]);
            entry.checks = OF_A_REQUEST.into();
            Saying {
                question: format!("What becomes of {job}?"),
                line: *line,
                entry,
                ..Saying::default()
            }
        }
        Topic::Cluster => {
            let meaning = "The paste shows no waiting job, no error and no node out of service, so there is nothing to explain yet.";
            let mut entry = unlisted(meaning, &["job", "nodes", "partitions"]);
            entry.checks = [Check::Closed].into();
            Saying {
                question: "What does this paste show?".into(),
                entry,
                ..Saying::default()
            }
        }
    }
}

fn of_job<'a>(paste: &'a Paste, job: &str, label: &'a str, record: &'a Record) -> Saying<'a> {
    let state = record.text("JobState");
    let waits = state.is_empty() || job_state(state) == Some("PENDING");
    let of_state = glossary::job_state(if state.is_empty() { "PENDING" } else { state });
    let is_starting = of_state
        .as_ref()
        .is_some_and(|state| state.checks.contains(&Check::Power));
    let has_ended = !waits && !matches!(job_state(state), Some("RUNNING" | "SUSPENDED"));
    // A job that someone cancels keeps the reason for which it last waited.
    let was_cancelled = job_state(state) == Some("CANCELLED");
    let has_ended_by =
        |reason: &&str| has_ended && (!was_cancelled || reason.contains("NeverSatisfied"));
    let own = record
        .get("Reason")
        .filter(|reason| waits || has_ended_by(reason));
    // The reason of the only job may stand in a sentence.
    let told = || {
        let words = topic::all_words(&paste.evidence).into_iter();
        let mut reasons = words.filter(|words| words.source == MessageSource::Reason);
        Some(
            reasons
                .next()
                .filter(|_| waits && paste.evidence.jobs.len() == 1)?
                .text,
        )
    };
    // A record keeps no `None`, but one that goes on past its state has shown the reason.
    let is_none = waits && !state.is_empty() && record.get("Requeue").is_some();
    let reason = own.or_else(told).or(is_none.then_some("None"));
    let (said, entry) = match (reason, reason.and_then(glossary::reason)) {
        (Some(reason), Some(entry)) if waits || entry.checks.is_empty() => (reason, Some(entry)),
        (Some(reason), None) if waits => {
            let meaning = "That is none of Slurm's own reasons, or is cut short. A site's plugin or prolog can set any text.";
            (reason, Some(unlisted(meaning, &["job"])))
        }
        _ => (state, of_state),
    };
    Saying {
        question: match job_state(state) {
            _ if waits || is_starting => format!("Why does {job} wait?"),
            Some("SUSPENDED") => format!("Why is {job} suspended?"),
            Some("RUNNING") => format!("Why does {job} run where it does?"),
            _ => format!("Why did {job} end?"),
        },
        said,
        line: record.line,
        entry: match entry {
            Some(entry) if entry.name == "RUNNING" => unlisted(
                "The job runs, and the paste shows too little to say why on those nodes.",
                &["job", "nodes"],
            ),
            Some(entry) => entry,
            None => unlisted("That is none of Slurm's states of a job.", &["job"]),
        },
        node: "",
        job: Some((label, record)),
    }
}

fn of_words<'a>(paste: &'a Paste, job: &str, words: &'a Words) -> Saying<'a> {
    let meaning = "That is none of the usual errors of Slurm's scheduler. It may come from a site's submit filter, a plugin or the job's own program.";
    let entry = words
        .entry
        .clone()
        .unwrap_or_else(|| unlisted(meaning, &["filters", "history"]));
    let mut named = words
        .text
        .split([' ', '='])
        .skip_while(|word| !["node", "Node", "Nodes", "NodeName"].contains(word));
    let node = named.nth(1).filter(|name| {
        words.source == MessageSource::Log && name.contains(|c: char| c.is_ascii_alphabetic())
    });
    let label = words.job.map(|id| format!("{id}")).unwrap_or_default();
    let listed = paste.evidence.jobs.iter().find(|(own, _)| *own == label);
    Saying {
        question: match words.source {
            MessageSource::Refusal { .. }
                if words.entry.is_some() && !entry.topics.starts_with(&["history"]) =>
            {
                "Why was the job refused?".into()
            }
            MessageSource::Reason => format!("Why does {job} wait?"),
            MessageSource::State => "What is behind this state?".into(),
            _ => "What does this message mean?".into(),
        },
        said: words.text,
        line: words.line,
        entry,
        node: node.unwrap_or_default().trim_end_matches([':', ',']),
        job: listed,
    }
}

/// The clues that belong to a kind of topic, whatever Slurm's words are.
fn own_clues(case: &Case, topic: &Topic) -> Vec<Clue> {
    let evidence = case.evidence;
    let clue = match topic {
        Topic::Node(name) => {
            let groups = nodes::groups(case.cluster.nodes.iter());
            let own = groups
                .iter()
                .find(|group| group.is_out() && group.nodes.iter().any(|(own, _)| own == name));
            let overstated = || {
                Some(
                    nodes::overstated(evidence, case.cluster)
                        .filter(|(own, _)| own == name)?
                        .1,
                )
            };
            own.map(|group| group.clue(evidence)).or_else(overstated)
        }
        Topic::Words(words) if words.source == MessageSource::Log => {
            nodes::logged(case).filter(|_| glossary::drain_reason(words.text).is_some())
        }
        Topic::Words(words) => filtered(words),
        Topic::Cluster => return states(case).chain(settings(case)).collect(),
        Topic::Job(_, job) => cancelled_waiting(job),
        Topic::Request(_) => None,
    };
    clue.into_iter().collect()
}

/// Slurm keeps the last reason of a job that was cancelled before it started.
fn cancelled_waiting(job: &Record) -> Option<Clue> {
    let has_not_run = matches!(job.text("RunTime"), "00:00:00" | "0:00");
    let reason = job
        .get("Reason")
        .filter(|_| has_not_run && job_state(job.text("JobState")) == Some("CANCELLED"))?;
    let entry = glossary::reason(reason).filter(|entry| !entry.checks.is_empty())?;
    let sentence = format!(
        "It was cancelled before it started, while it waited with the reason {reason}. {}",
        entry.meaning
    );
    Some(Clue::new(Certainty::Likely, sentence, &[job.line]))
}

/// Slurm prints a submit filter's message above the error that the filter chose.
fn filtered(words: &Words) -> Option<Clue> {
    // No filter has seen a job that never reached the controller.
    let has_arrived = |entry: &GlossaryEntry| {
        !["ping", "munge"]
            .iter()
            .any(|topic| entry.topics.contains(topic))
    };
    let text = Some(words.site.join(" "))
        .filter(|_| !words.site.is_empty() && words.entry.as_ref().is_some_and(has_arrived))?;
    let quoted = cut(&text.replace(['"', '`'], "'"), 120);
    if words.detail.is_some() {
        return Some(Clue::observed(
            format!("Above the error stands \"{quoted}\"."),
            &[words.line],
        ));
    }
    let sentence = format!(
        "The site's submit filter refused it: \"{quoted}\". Its rules hold whatever limits sinfo shows."
    );
    let mut clue =
        Clue::new(Certainty::Likely, sentence, &[words.line]).then(&["filters", "request"]);
    clue.causes = ["A site's job_submit or cli_filter plugin wrote those words, and chose Slurm's error below them."].into();
    Some(clue)
}

/// What the nodes' states mean.
fn states(case: &Case) -> impl Iterator<Item = Clue> {
    let groups = nodes::groups(case.cluster.nodes.iter()).into_iter();
    groups.take(6).filter_map(|group| {
        let (list, meaning) = (
            brief(&hostlist(&group.nodes)),
            &group.states.last()?.meaning,
        );
        Some(Clue::observed(
            format!("{list} ({}): {meaning}", group.state),
            &[group.nodes[0].1.line],
        ))
    })
}

/// What the settings and options that a sentence names are for.
fn settings(case: &Case) -> Vec<Clue> {
    let (catalog, mut clues) = (Catalog::load(), Vec::new());
    for message in case.evidence.messages.iter().take(6) {
        let MessageKind::Prose { named } = &message.kind else {
            continue;
        };
        let names = named.iter().filter_map(|word| word.split('=').next());
        let entries =
            names.filter_map(|name| catalog.scopes.iter().find_map(|scope| scope.named(name)));
        clues.extend(entries.take(6).map(|entry| {
            Clue::observed(format!("{}: {}", entry.name, entry.help), &[message.line])
        }));
    }
    clues
}

fn compose(case: &Case, clues: Vec<Clue>) -> Answer {
    let entry = case.entry;
    let mut answer = Answer {
        reason: cut(case.said, 200),
        never: entry.never,
        ..Answer::default()
    };
    entry.describe(&mut answer);
    let (mut topics, mut names) = (entry.topics.clone(), case.names.clone());
    let mut clues = clues.into_iter().peekable();
    let lead = clues.next_if(|clue| clue.certainty != Certainty::Unknown);
    if let Some(lead) = lead {
        (answer.summary, answer.certainty) = (lead.finding.sentence.clone(), lead.certainty);
        answer.never |= lead.never;
        if !lead.causes.is_empty() || lead.certainty == Certainty::Known {
            answer.causes = lead
                .causes
                .iter()
                .map(|cause| finding(String::from(*cause)))
                .collect();
            answer.blockers.push(Blocker {
                findings: [lead.finding].into(),
                ..Blocker::default()
            });
        }
        if entry.name.is_empty() || lead.explains == entry.name {
            answer.meaning.clear();
        }
        topics.splice(..0, lead.topics);
        names.node = Some(lead.nodes)
            .filter(|nodes| !nodes.is_empty())
            .unwrap_or(names.node);

        answer.chain.extend(lead.details.into_iter().map(finding));
        answer.untried.extend(lead.cure);
    } else {
        let second = match entry.causes[..] {
            [only] if entry.mistaken.is_empty() => only,
            _ => entry.mistaken,
        };
        let both = summary::pair(&entry.meaning, second);
        answer.meaning = if both.is_some() { "" } else { entry.mistaken }.into();
        if both.is_some() && entry.causes == [second] {
            answer.causes.clear();
        }
        answer.summary = both.unwrap_or_else(|| entry.meaning.clone());
        answer.certainty = match (entry.topics.len(), entry.causes.len()) {
            (0, _) | (_, 1) => known_if(entry.topics.is_empty()),
            // The words name the very limit, if not how the job comes to pass it.
            _ if entry.limit.is_some() => Certainty::Likely,
            _ => Certainty::Unknown,
        };
    }
    for clue in clues {
        answer.chain.push(clue.finding);
        answer.chain.extend(clue.details.into_iter().map(finding));
    }
    answer
        .untried
        .extend(entry.cure(&names).filter(|_| answer.untried.is_empty()));
    if answer.certainty == Certainty::Known {
        answer.causes.clear();
    } else {
        answer.next = next::commands(case, &topics, &names);
        if topics.contains(&"request") && case.request.is_empty() {
            let sentence = "The paste doesn't show the request. Add the sbatch or srun line, and the script's #SBATCH lines.";
            answer.caveats.push(finding(sentence.into()));
        }
    }
    if answer.never && case.job.is_some() {
        answer.outlook = words::sentence("it will never start as it stands");
    }
    summary::settle(&mut answer);
    crate::explain::book::link(&mut answer);
    answer
}

fn finding(sentence: String) -> Finding {
    Finding {
        sentence,
        ..Finding::default()
    }
}
