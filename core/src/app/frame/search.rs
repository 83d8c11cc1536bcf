//! Finds the jobs, nodes, people and reasons that a few typed letters may mean.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::selection::{list_of, nodes_named, partitions_of, records_named};
use crate::controller::Controller;
use crate::explain::words;
use crate::model::arrange::Arrange;
use crate::model::ids::JobLabel;
use crate::model::job::Job;
use crate::model::sets::NodeSet;
use crate::view::{Field, Lead, Match, Matches, Subject, Term};

/// More letters bring the others.
const MOST_OFFERED: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Same,
    SameButForCase,
    Beginning,
    Part,
}

struct Search<'a> {
    controller: &'a Controller,
    /// Typed before a colon.
    field: Option<Field>,
    text: &'a str,
    small: String,
    found: Vec<(Likeness, Match)>,
    unlisted: usize,
}

/// `last` is the controller at the scenario's end. `listed` are the ids and reasons of waiting jobs
/// that only a paste has.
pub fn search(
    controller: &Controller,
    last: &Controller,
    listed: &[(&str, &str)],
    typed: &str,
) -> Matches {
    let term = Term::parse(typed);
    let text = term.as_ref().map_or(typed.trim(), |term| &term.value);
    // As it is copied from an answer, from `scontrol` or from `squeue`.
    let leads = ["job ", "Job ", "JobId=", "NodeName=", "("];
    let text = (leads.iter().find_map(|lead| text.strip_prefix(lead)))
        .map_or(text, |rest| rest.trim_end_matches(')').trim());
    if text.is_empty() && term.is_none() {
        return Matches::default();
    }
    let mut search = Search {
        controller,
        field: term.as_ref().map(|term| term.field),
        text,
        small: text.to_lowercase(),
        found: Vec::new(),
        unlisted: 0,
    };
    search.jobs(last, listed);
    search.nodes();
    search.properties();
    search.outages();
    let mut found = search.found;
    let total = (found.len() + search.unlisted) as u32;
    found.arrange_by_key(|(likeness, _)| *likeness);
    let best = found.into_iter().take(MOST_OFFERED);
    Matches {
        best: best.map(|(_, found)| found).collect(),
        total,
    }
}

impl Search<'_> {
    fn wants(&self, field: Field) -> bool {
        self.field.is_none_or(|wanted| wanted == field)
    }

    fn likeness(&self, field: Field, name: &str) -> Option<Likeness> {
        let small = self.wants(field).then(|| name.to_lowercase())?;
        Some(match small.find(&self.small)? {
            _ if name == self.text => Likeness::Same,
            _ if small == self.small => Likeness::SameButForCase,
            0 => Likeness::Beginning,
            _ => Likeness::Part,
        })
    }

    fn add(&mut self, likeness: Likeness, term: Term, note: String, leads_to: Lead) {
        let found = Match {
            term,
            note,
            leads_to,
        };
        self.found.push((likeness, found));
    }

    fn ask_about_job(
        &mut self,
        likeness: Likeness,
        id: &str,
        note: String,
        lead: fn(Subject) -> Lead,
    ) {
        let question = lead(Subject::Job(id.into()));
        self.add(likeness, Term::new(Field::Job, id), note, question);
    }

    fn jobs(&mut self, last: &Controller, listed: &[(&str, &str)]) {
        let controller = self.controller;
        // `squeue` prints an array's waiting tasks as `7_[1-4]`, and may cut that short.
        let id = self.text.split("_[").next().unwrap_or_default();
        if !self.wants(Field::Job) || !id.starts_with(|first: char| first.is_ascii_digit()) {
            return;
        }
        let label = JobLabel::parse(id);
        let own = label.and_then(|label| controller.jobs.find(label));
        if let Some(job) = own {
            self.ask_about_job(
                Likeness::Same,
                id,
                describe(controller, job),
                Lead::Question,
            );
            let records = records_named(controller, id).into_iter();
            let records: Vec<&Job> = records.filter_map(|id| controller.jobs.get(id)).collect();
            if records.len() > 1 {
                let term = Term::new(Field::Job, id);
                self.add(
                    Likeness::Same,
                    term,
                    format!("all of it: {}", tally(&records)),
                    Lead::Filter,
                );
            }
        } else if label.is_some_and(|label| last.jobs.find(label).is_some()) {
            let note = "submitted after this step".into();
            self.ask_about_job(Likeness::Same, id, note, Lead::LaterQuestion);
        } else if label.is_some() && listed.iter().all(|(label, _)| *label != id) {
            // Enter must not bring the answer about a job whose id only begins so.
            let note = "not in the queue".into();
            self.ask_about_job(Likeness::SameButForCase, id, note, Lead::Question);
        }
        let others = controller
            .jobs
            .all()
            .filter(|job| own.is_none_or(|own| own.id != job.id));
        let mut others = others.filter(|job| job.label().to_string().starts_with(id));
        for job in others.by_ref().take(MOST_OFFERED) {
            let (label, note) = (job.label().to_string(), describe(controller, job));
            self.ask_about_job(Likeness::Beginning, &label, note, Lead::Question);
        }
        self.unlisted += others.count();
        for (label, reason) in listed.iter().filter(|(label, _)| label.starts_with(id)) {
            let likeness = if *label == id {
                Likeness::Same
            } else {
                Likeness::Beginning
            };
            let note = format!("waits: {reason}");
            self.ask_about_job(
                likeness,
                label,
                note.trim_end_matches([':', ' ']).into(),
                Lead::Question,
            );
        }
    }

    fn add_nodes(&mut self, likeness: Likeness, caption: &str, nodes: &NodeSet) {
        let term = Term {
            caption: caption.into(),
            ..Term::new(Field::Node, &self.controller.config.hostlist(nodes))
        };
        self.add(
            likeness,
            term,
            words::count(nodes.len(), "node"),
            Lead::Filter,
        );
    }

    fn nodes(&mut self) {
        let config = &*self.controller.config;
        if self.wants(Field::Node) && self.text.contains(['[', ',']) {
            let listed = nodes_named(config, self.text);
            if !listed.is_empty() {
                self.add_nodes(Likeness::Same, "", &listed);
            }
        }
        let mut alike: Vec<_> = (config.all_nodes().iter())
            .filter_map(|id| Some((self.likeness(Field::Node, &config.node(id).name)?, id)))
            .collect();
        alike.arrange();
        // A partition or a user that begins so is likelier meant than one node of many.
        let among_many = |likeness| match likeness {
            Likeness::Beginning if alike.len() > 1 => Likeness::Part,
            other => other,
        };
        if alike.len() > 1 {
            let likeness = alike[1].0.max(Likeness::Beginning);
            self.add_nodes(likeness, "", &alike.iter().map(|(_, id)| *id).collect());
        }
        for &(likeness, id) in alike.iter().take(MOST_OFFERED / 2) {
            let name = &config.node(id).name;
            let partitions = config
                .partitions
                .iter()
                .filter(|partition| partition.nodes.contains(id));
            let partitions: Vec<&str> = partitions.map(|partition| &*partition.name).collect();
            let (term, question) = (Term::new(Field::Node, name), Subject::Node(name.clone()));
            self.add(
                among_many(likeness),
                term.clone(),
                partitions.join(", "),
                Lead::Question(question),
            );
            if likeness < Likeness::Beginning {
                self.add(
                    likeness,
                    term,
                    "only this node and its jobs".into(),
                    Lead::Filter,
                );
            }
        }
        self.unlisted += alike.len().saturating_sub(MOST_OFFERED / 2);
    }

    /// What jobs have in common.
    fn properties(&mut self) {
        let (controller, config) = (self.controller, &*self.controller.config);
        let mut jobs: BTreeMap<(Field, String), Vec<&Job>> = BTreeMap::new();
        for partition in config.partitions.iter() {
            jobs.insert((Field::Partition, partition.name.clone()), Vec::new());
        }
        for job in controller.jobs.all() {
            let mut note =
                |field, value: &str| jobs.entry((field, value.into())).or_default().push(job);
            note(Field::User, &controller.users[job.user.index()].name);
            note(Field::Name, &job.spec.name);
            note(Field::State, &job.state().to_string());
            (job.spec.account.iter()).for_each(|account| note(Field::Account, account));
            for id in partitions_of(job) {
                note(Field::Partition, &config.partition(*id).name);
            }
            if job.is_pending() {
                note(Field::Reason, &job.reason.to_string());
            }
        }
        for ((field, value), jobs) in jobs {
            if let Some(likeness) = self.likeness(field, &value).filter(|_| !value.is_empty()) {
                self.add(
                    likeness,
                    Term::new(field, &value),
                    tally(&jobs),
                    Lead::Filter,
                );
            }
        }
    }

    /// Nodes that take no jobs, by their state and by the reason for it.
    fn outages(&mut self) {
        let controller = self.controller;
        let mut nodes: BTreeMap<(Field, &str), NodeSet> = BTreeMap::new();
        for id in (&controller.config.all_nodes() - &controller.available).iter() {
            let state = if controller.up.contains(id) {
                "drained"
            } else {
                "down"
            };
            nodes.entry((Field::State, state)).or_default().insert(id);
            if let Some(reason) = &controller.node_states[id.index()].reason {
                nodes.entry((Field::Reason, reason)).or_default().insert(id);
            }
        }
        for ((field, words), nodes) in nodes {
            if let Some(likeness) = self.likeness(field, words) {
                self.add_nodes(likeness, words, &nodes);
            }
        }
    }
}

fn describe(controller: &Controller, job: &Job) -> String {
    let state = match job.is_pending() {
        true => format!("waiting ({})", job.reason),
        false => job.state_text().to_lowercase(),
    };
    let user = &controller.users[job.user.index()].name;
    format!(
        "{user}, {}, {state}",
        job.partition_names(&controller.config)
    )
}

/// Counts rows of the queue, in which an array's waiting tasks have one.
fn tally(jobs: &[&Job]) -> String {
    let count = |list: &str| {
        let count = jobs.iter().filter(|job| list_of(job) == list).count();
        (count > 0).then(|| format!("{count} {list}"))
    };
    let counts: Vec<String> = ["waiting", "running", "ended"]
        .into_iter()
        .filter_map(count)
        .collect();
    match counts.is_empty() {
        true => "no jobs".into(),
        false => counts.join(", "),
    }
}
