//! What the files and pastes say, whatever their form, under the names that `scontrol` uses.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;

use super::fields::Fields;
use super::message::{Message, PastedSubmission};
use super::trace::WorkloadTrace;
use crate::model::hostlist::{HostlistError, expand};
use crate::model::release::Release;
use crate::model::time::Instant;
use crate::syntax::catalog::abbreviates;
use crate::syntax::limits::{ASSOCIATIONS, JOBS, LISTED_NAMES, NODES, PARTITIONS};
use crate::syntax::values::{is_any, items, unit};
use crate::syntax::when::instant;

/// Marks a waiting job that asks for nodes and nothing else, from JSON that says nothing of sharing.
pub const ONLY_NODES: &str = "OnlyNodes";

/// Marks a record from JSON, whose times are in UTC.
pub const IN_UTC: &str = "InUTC";

/// The fields of one node, job or the like. Keys are of any letter case.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Of the paste.
    pub line: u32,
    fields: Fields,
    /// The keys of the fields that were cut short.
    cut: BTreeSet<String>,
    /// What a job holds, where `scontrol -d` says so.
    pub holdings: Vec<Record>,
}

impl Record {
    pub fn at(line: u32) -> Self {
        Self {
            line,
            ..Self::default()
        }
    }

    /// Passes over Slurm's many ways of saying "nothing".
    pub fn set(&mut self, key: &str, value: &str) {
        let value = value.trim();
        if !is_any(
            value,
            &[
                "",
                "(null)",
                "N/A",
                "None",
                "Unknown",
                "*",
                "None assigned",
                "NOT_SET",
            ],
        ) {
            match value.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
                true => self.fields.insert(key, value),
                false => (self.fields).insert(key, &value.replace(char::is_control, " ")),
            }
        }
    }

    /// Sets a value as a paste shows it, where `...` at its end means that it was cut short.
    pub fn set_shown(&mut self, key: &str, value: &str) {
        let start = value.strip_suffix("...").or(value.strip_suffix('…'));
        self.set(key, start.unwrap_or(value));
        if start.is_some() {
            self.mark_cut(key);
        }
    }

    /// Adds an item to a field that is a list.
    pub fn extend(&mut self, key: &str, item: &str) {
        let comma = if self.text(key).is_empty() { "" } else { "," };
        self.fields.append(key, &[comma, item].concat());
    }

    pub fn remove(&mut self, key: &str) {
        self.fields.remove(key);
    }

    pub fn with(mut self, key: &str, value: &str) -> Self {
        self.set(key, value);
        self
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.fields.get(key)
    }

    /// Notes that only the start of the field's value was shown.
    pub fn mark_cut(&mut self, key: &str) {
        self.cut.insert(key.to_ascii_lowercase());
    }

    /// Whether a column's width, a `+` or `...` cut the field short, so that it proves nothing.
    pub fn is_cut(&self, key: &str) -> bool {
        !self.cut.is_empty() && self.cut.contains(&key.to_ascii_lowercase())
    }

    /// The field, unless it was cut short.
    pub fn whole(&self, key: &str) -> Option<&str> {
        self.get(key).filter(|_| !self.is_cut(key))
    }

    pub fn text(&self, key: &str) -> &str {
        self.get(key).unwrap_or_default()
    }

    /// The first of these fields that is there.
    pub fn any(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.get(key))
    }

    pub fn number(&self, key: &str) -> Option<u64> {
        amount(self.get(key)?, 1)
    }

    pub fn time(&self, key: &str) -> Option<Instant> {
        instant(self.get(key)?).ok()
    }

    /// One count out of a field such as `cpu=4,mem=62.50G`, with memory in megabytes.
    pub fn resource(&self, key: &str, name: &str) -> Option<u64> {
        let mut counts = items(self.get(key)?).filter_map(|item| item.split_once('='));
        let (_, count) = counts.find(|(resource, _)| is_any(resource, &[name]))?;
        if name == "mem" {
            megabytes(count)
        } else {
            amount(count, 1)
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.fields.iter()
    }
}

/// A number as reports print it, such as `62.50G`, where a bare number counts in `base`.
fn amount(text: &str, base: u64) -> Option<u64> {
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let scale = if digits == text {
        base
    } else {
        unit(&text[digits.len()..])?
    };
    let value = digits.parse::<f64>().ok().filter(|value| *value >= 0.0)?;
    Some(libm::round(value * scale as f64 / base as f64).min(1e15) as u64)
}

pub fn megabytes(text: &str) -> Option<u64> {
    amount(text, 1 << 20)
}

/// Records by name, in the order in which they first appear.
#[derive(Clone, Debug, Default)]
pub struct Records {
    list: Vec<(String, Record)>,
    places: BTreeMap<String, usize>,
}

impl Records {
    /// Adds to what is known, and replaces it where the two differ.
    pub fn update(&mut self, name: &str, mut record: Record) {
        let known = self.entry(name, record.line);
        if known.fields.is_empty() && known.cut.is_empty() && record.cut.is_empty() {
            core::mem::swap(&mut known.fields, &mut record.fields);
        }
        for (key, value) in record.fields.iter() {
            // What was cut short is no better than what is known.
            if !record.cut.contains(key) {
                known.cut.remove(key);
            } else if known.whole(key).is_none() {
                known.cut.insert(key.into());
            } else {
                continue;
            }
            known.fields.insert(key, value);
        }
        if !record.holdings.is_empty() {
            known.holdings = record.holdings;
        }
    }

    /// Adds only what is not yet known, as tables cut their values short.
    pub fn supplement(&mut self, name: &str, record: Record) {
        let known = self.entry(name, record.line);
        for (key, value) in record.fields.iter() {
            let is_cut = record.cut.contains(key);
            if known.fields.get(key).is_none() || (!is_cut && known.cut.remove(key)) {
                known.cut.extend(is_cut.then(|| key.into()));
                known.fields.insert(key, value);
            }
        }
    }

    pub fn entry(&mut self, name: &str, line: u32) -> &mut Record {
        let place = *self.places.entry(name.into()).or_insert(self.list.len());
        if place == self.list.len() {
            self.list.push((name.into(), Record::at(line)));
        }
        &mut self.list[place].1
    }

    pub fn get(&self, name: &str) -> Option<&Record> {
        self.places.get(name).map(|place| &self.list[*place].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Record)> + Clone {
        self.list
            .iter()
            .map(|(name, record)| (name.as_str(), record))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Record)> {
        self.list
            .iter_mut()
            .map(|(name, record)| (name.as_str(), record))
    }

    pub fn retain(&mut self, keep: impl Fn(&Record) -> bool) {
        self.list.retain(|(_, record)| keep(record));
        self.places = self
            .list
            .iter()
            .enumerate()
            .map(|(place, (name, _))| (name.clone(), place))
            .collect();
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> + Clone {
        self.list.iter().map(|(_, record)| record)
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }
}

/// A line of text, with the line of the paste that it came from.
pub type Sourced = (u32, String);

/// How far a statement of the release can be trusted, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Witness {
    Prose,
    Node,
    Controller,
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// Lines that go into the scenario as they are, by section.
    pub sections: BTreeMap<String, Vec<Sourced>>,
    /// Whether `slurm.conf` is a whole file, not some lines of one.
    pub whole_configuration: bool,
    /// Some configuration came as a file, or in a scenario, and not in a paste.
    pub has_configuration_file: bool,
    /// From `scontrol show config`.
    pub settings: Record,
    /// `sinfo`'s marks, such as `#` and `*`, are in `StateFlags` under `scontrol`'s names.
    pub nodes: Records,
    /// What `slurmd -C` finds on each node, which need not be what Slurm has been told.
    pub registrations: Records,
    pub partitions: Records,
    /// By label, such as `7` or `7_2`.
    pub jobs: Records,
    pub reservations: Records,
    /// `scontrol` said that there are none.
    pub none_reserved: bool,
    pub licences: Records,
    /// Switches and blocks.
    pub topology: Records,
    /// By account, user and partition.
    pub associations: Records,
    /// The cluster whose associations those are, and the others that had rows.
    pub cluster: Option<String>,
    pub other_clusters: BTreeSet<String>,
    /// Their default accounts and rights, by name.
    pub users: Records,
    pub qos: Records,
    /// The arguments of `sacctmgr` commands.
    pub account_commands: Vec<Sourced>,
    /// Slurm's commands that stand after a prompt.
    pub commands: BTreeSet<String>,
    pub submissions: Vec<PastedSubmission>,
    pub messages: Vec<Message>,
    /// The line of the last error, if the program's verdict has yet to follow it.
    pub open_refusal: Option<u32>,
    /// The last command was a submission, whose job has not been named yet.
    pub open_submission: bool,
    /// The key and name of what the last command asked about.
    pub asked_about: Option<(&'static str, String)>,
    /// The latest time of the JSON and of the text, if their zones may differ.
    pub two_clocks: Option<(Instant, Instant)>,
    /// Each line that is not blank and was not used.
    pub passed_over: Vec<Sourced>,
    /// The names of the sections that are batch scripts.
    pub scripts: Vec<Sourced>,
    pub trace: WorkloadTrace,
    /// The first jobs that `sacct` shows as having started or ended, under `scontrol`'s names.
    pub history: Records,
    pub release: Option<(Witness, Release)>,
    /// When the output was made, where JSON says so. Its times are in UTC and the text's are not.
    pub utc_now: Option<Instant>,
    pub local_now: Option<Instant>,
    /// Configuration files that nothing includes.
    pub unused: Vec<String>,
    /// Files in which nothing was understood.
    pub unread: Vec<String>,
    /// Names that several files have, of which the last counts.
    pub repeated: Vec<String>,
    /// Some JSON or table could not be read.
    pub garbled: bool,
    /// A limit that was passed, and what it counts.
    pub excess: Option<(usize, &'static str)>,
    /// How many names the hostlists read so far have held.
    names_listed: usize,
}

impl Evidence {
    pub fn add_line(&mut self, section: &str, line: u32, text: &str) {
        self.sections
            .entry(section.into())
            .or_default()
            .push((line, text.into()));
    }

    pub fn witness(&mut self, witness: Witness, version: &str) {
        let version = version.split('-').next().unwrap_or(version);
        if let Some(release) = Release::parse(version)
            .filter(|_| self.release.is_none_or(|(known, _)| known < witness))
        {
            self.release = Some((witness, release));
        }
    }

    pub fn add_job(&mut self, job: Record) {
        let task = job
            .get("ArrayJobId")
            .zip(job.get("ArrayTaskId"))
            .filter(|(_, task)| task.parse::<u32>().is_ok());
        let label = task.map_or(job.text("JobId").into(), |(array, task)| {
            alloc::format!("{array}_{task}")
        });
        if job.get("JobId").is_some() || label.is_empty() {
            self.jobs.update(&label, job);
        } else {
            self.jobs.supplement(&label, job);
        }
    }

    /// One database serves many clusters. Unless the settings name ours, it is the first with a row.
    pub fn add_association(&mut self, record: Record) {
        if let Some(cluster) = record.whole("Cluster") {
            let ours = self.settings.get("ClusterName").unwrap_or(cluster);
            if !is_any(self.cluster.get_or_insert_with(|| ours.into()), &[cluster]) {
                self.other_clusters.insert(cluster.into());
                return;
            }
        }
        if let Some(account) = record.get("Account") {
            let name = [
                &account.to_ascii_lowercase(),
                record.text("User"),
                record.text("Partition"),
            ]
            .join("|");
            self.associations.update(&name, record);
        }
    }

    /// Notes the first limit that what has been found goes past.
    pub fn check_limits(&mut self) {
        let counts = [
            (self.nodes.len(), NODES, "nodes"),
            (self.jobs.len().max(self.trace.jobs.len()), JOBS, "jobs"),
            (self.partitions.len(), PARTITIONS, "partitions"),
            (self.associations.len(), ASSOCIATIONS, "associations"),
            (
                self.names_listed,
                LISTED_NAMES,
                "names in all hostlists together",
            ),
        ];
        let passed = counts.into_iter().find(|(count, limit, _)| count > limit);
        self.excess = self.excess.or(passed.map(|(_, limit, what)| (limit, what)));
    }

    /// What there is besides nodes, partitions, files and traces, in words.
    pub fn contents(&self) -> Vec<&'static str> {
        let found = [
            ("jobs", self.jobs.is_empty()),
            ("a message of Slurm's", self.messages.is_empty()),
            (
                "a job to submit",
                self.scripts.is_empty() && self.submissions.is_empty(),
            ),
            (
                "accounts",
                self.associations.is_empty() && self.account_commands.is_empty(),
            ),
            ("QOS", self.qos.is_empty()),
            ("reservations", self.reservations.is_empty()),
            ("licences", self.licences.is_empty()),
            ("settings", self.settings.line == 0),
        ];
        found
            .into_iter()
            .filter(|(_, absent)| !absent)
            .map(|(what, _)| what)
            .collect()
    }

    /// What was read, in counts: "2 nodes, 1 job".
    pub fn counts(&self) -> String {
        let lines = |name| self.sections.get(name).map_or(0, Vec::len);
        let configured = lines("slurm.conf") + lines("gres.conf") + lines("topology.conf");
        let counts = [
            (configured, "configuration line"),
            (self.settings.fields.len(), "setting"),
            (self.partitions.len(), "partition"),
            (self.nodes.len(), "node"),
            (self.registrations.len(), "hardware report"),
            (self.topology.len(), "topology record"),
            (self.jobs.len(), "job"),
            (self.trace.jobs.len().max(self.history.len()), "past job"),
            (self.reservations.len(), "reservation"),
            (self.licences.len(), "licence"),
            (self.associations.len(), "association"),
            (self.qos.len(), "QOS record"),
            (self.account_commands.len(), "sacctmgr command"),
            (self.scripts.len(), "script"),
            (self.submissions.len(), "submission"),
            (self.messages.len(), "message"),
        ];
        let counted = counts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| {
                alloc::format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
            });
        let release = self
            .release
            .map(|(_, release)| alloc::format!("release {release}"));
        counted
            .chain(self.none_reserved.then(|| "no reservations".into()))
            .chain(release)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Whether it has all the settings, so that one which is missing has its default.
    pub fn shows_settings(&self) -> bool {
        self.whole_configuration || self.settings.get("SelectType").is_some()
    }

    /// Whether nothing of Slurm's was found.
    pub fn is_empty(&self) -> bool {
        self.counts().is_empty()
    }

    /// Whether it has anything of Slurm's, or names Slurm or one of its programs.
    pub fn names_slurm(&self) -> bool {
        let names = [
            "slurm", "sbatch", "srun", "salloc", "squeue", "sinfo", "scontrol", "sacct",
        ];
        let mut lines = (self.passed_over.iter()).map(|(_, text)| text.to_ascii_lowercase());
        !self.is_empty() || lines.any(|text| names.iter().any(|name| text.contains(name)))
    }

    /// Whether its past jobs are to be replayed, in place of any present queue.
    pub fn is_history(&self) -> bool {
        let unfinished = self.jobs.records().filter(|job| {
            job.time("EndTime").is_none()
                || is_any(job.text("JobState"), &["PENDING", "RUNNING", "SUSPENDED"])
        });
        !self.trace.jobs.is_empty()
            && (self.jobs.is_empty() || self.trace.outweighs_queue(unfinished.count()))
    }

    /// Whether it has nodes, or names some, or is a history from which a machine can be made up.
    pub fn has_nodes(&self) -> bool {
        let mut configuration = self.sections.get("slurm.conf").into_iter().flatten();
        !self.nodes.is_empty()
            || self.is_history()
            || self
                .partitions
                .records()
                .any(|partition| partition.get("Nodes").is_some_and(|list| list != "ALL"))
            || configuration.any(|(_, line)| abbreviates("NodeName", line.trim_start(), 0))
    }

    /// Whether a script or typed line stands for a job that is not among `jobs`.
    pub fn submits(&self) -> bool {
        self.scripts.len() > self.submissions.len()
            || self
                .submissions
                .iter()
                .any(|submission| !self.is_listed(submission))
    }

    /// Whether the job that it made is among `jobs`.
    pub fn is_listed(&self, submission: &PastedSubmission) -> bool {
        let id = submission.job.map(|id| alloc::format!("{id}"));
        id.is_some_and(|id| {
            self.jobs.get(&id).is_some()
                || self.jobs.records().any(|job| job.text("ArrayJobId") == id)
        })
    }

    /// Whether any of it is the output of Slurm's commands about the present.
    pub fn shows_cluster(&self) -> bool {
        let tables = [
            &self.nodes,
            &self.partitions,
            &self.jobs,
            &self.reservations,
            &self.associations,
            &self.qos,
        ];
        self.settings.line > 0 || tables.iter().any(|records| !records.is_empty())
    }

    /// The names in a hostlist. A bad one has none.
    pub fn names(&mut self, list: &str) -> Vec<String> {
        self.check_limits();
        let names =
            expand(list, if self.excess.is_some() { 0 } else { NODES }).unwrap_or_else(|fault| {
                if matches!(fault, HostlistError::TooMany(_)) {
                    self.excess.get_or_insert((NODES, "nodes"));
                }
                Vec::new()
            });
        self.names_listed += names.len();
        names
    }
}
