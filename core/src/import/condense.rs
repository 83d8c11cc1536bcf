//! Only what was read from a paste, in a tidy form that reads back the same.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::evidence::{Evidence, IN_UTC, ONLY_NODES, Record, Records, Sourced, Witness};
use super::message::PastedSubmission;
use super::scan::files::MAIN_FILES;
use super::write::paired;
use crate::model::arrange::Arrange;
use crate::model::command::CommandOption;
use crate::model::hostlist;
use crate::model::scenario::Standing;
use crate::syntax::catalog::{Catalog, output};
use crate::syntax::commands::words::{self, Dialect};
use crate::syntax::commands::{getopt, script};
use crate::syntax::conf::records::without_comment;
use crate::syntax::source::{Line, Statement, file_name, trim};

/// The columns of `sacct`, each after the field that it shows.
const HISTORY: [(&str, &str); 19] = [
    ("JobName", "JobName"),
    ("UserId", "User"),
    ("Account", "Account"),
    ("Partition", "Partition"),
    ("QOS", "QOS"),
    ("JobState", "State"),
    ("Reason", "Reason"),
    ("ExitCode", "ExitCode"),
    ("SubmitTime", "Submit"),
    ("StartTime", "Start"),
    ("EndTime", "End"),
    ("RunTime", "Elapsed"),
    ("TimeLimit", "Timelimit"),
    ("NumNodes", "NNodes"),
    ("NumCPUs", "NCPUS"),
    ("ReqTRES", "ReqTRES"),
    ("AllocTRES", "AllocTRES"),
    ("ReqMem", "ReqMem"),
    ("NodeList", "NodeList"),
];

/// The fields of one kind of record that matter, as Slurm spells them.
struct Fields(BTreeMap<String, &'static str>);

impl Fields {
    /// `scope` holds the settings that are fields too.
    fn of(catalog: &Catalog, record: &str, scope: &str, others: &[&'static str]) -> Self {
        let printed = output::rows()
            .filter(|row| row.record == record && row.standing != Standing::Irrelevant);
        let settings = catalog
            .find(scope)
            .into_iter()
            .flat_map(|scope| &scope.entries);
        let settings = settings
            .filter(|entry| entry.standing != Standing::Irrelevant)
            .flat_map(|entry| entry.spellings());
        let names = settings
            .chain(printed.flat_map(|row| row.names.split(' ')))
            .chain(others.iter().copied());
        Self(
            names
                .map(|name| (name.to_ascii_lowercase(), name))
                .collect(),
        )
    }

    fn written(&self, record: &Record, but: &[&str]) -> String {
        let field = |(key, value): (&str, &str)| {
            let name = self.0.get(key).filter(|name| !but.contains(name))?;
            let value = value.replace('"', "") + if record.is_cut(key) { "..." } else { "" };
            let quote = if value.contains(' ') { "\"" } else { "" };
            Some(format!(" {name}={quote}{value}{quote}"))
        };
        record.fields().filter_map(field).collect()
    }
}

pub struct Condenser<'a> {
    catalog: &'a Catalog,
    evidence: &'a Evidence,
    lines: Vec<String>,
}

/// All that the evidence holds.
pub fn whole(catalog: &Catalog, evidence: &Evidence) -> Vec<String> {
    let mut condenser = Condenser {
        catalog,
        evidence,
        lines: Vec::new(),
    };
    condenser.settings();
    condenser.cluster();
    condenser.registrations();
    condenser.jobs();
    condenser.history();
    condenser.session();
    condenser.lines
}

/// What no other section of a scenario can hold.
pub fn remarks(catalog: &Catalog, evidence: &Evidence) -> Vec<String> {
    let mut condenser = Condenser {
        catalog,
        evidence,
        lines: Vec::new(),
    };
    condenser.registrations();
    let printed = evidence
        .messages
        .iter()
        .flat_map(|message| message.printed.lines());
    condenser.lines.extend(printed.map(String::from));
    condenser.lines
}

impl Condenser<'_> {
    fn settings(&mut self) {
        let evidence = self.evidence;
        let release = evidence
            .release
            .filter(|(witness, _)| *witness > Witness::Prose);
        self.lines
            .extend(release.map(|(_, release)| format!("slurm {release}")));
        let now = evidence.utc_now.or(evidence.local_now);
        self.lines
            .extend(now.map(|now| format!("Configuration data as of {now}")));
        let scope = self.catalog.scope("slurm.conf");
        for (key, value) in evidence.settings.fields() {
            let name = scope
                .named(key)
                .map_or(key.to_ascii_uppercase(), |entry| entry.name.into());
            self.lines.push(format!("{name} = {}", without_path(value)));
        }
        for (_, text) in MAIN_FILES
            .iter()
            .filter_map(|name| evidence.sections.get(*name))
            .flatten()
        {
            let text = trim(without_comment(text));
            let entry = text
                .split_once('=')
                .and_then(|(key, _)| scope.named(trim(key)));
            if !text.is_empty() && entry.is_none_or(|entry| entry.standing != Standing::Irrelevant)
            {
                self.lines.push(text.into());
            }
        }
        let commands = evidence.account_commands.iter();
        self.lines
            .extend(commands.map(|(_, arguments)| format!("sacctmgr {arguments}")));
    }

    /// `telling` is a field without which the line would be taken for something else.
    fn records(&mut self, key: &str, records: &Records, fields: &Fields, telling: Option<&str>) {
        let line = |(name, record): (&str, &Record)| {
            let lacking = telling.filter(|telling| {
                record.get(telling).is_none()
                    || !fields.0.contains_key(&telling.to_ascii_lowercase())
            });
            let lacking = lacking
                .map(|telling| format!(" {telling}=N/A"))
                .unwrap_or_default();
            let cores = record.holdings.iter().map(|held| {
                format!(
                    " NodeName={} CoreIDs={}",
                    held.text("NodeName"),
                    held.text("CoreIDs")
                )
            });
            (
                String::from(name),
                fields.written(record, &[key, "Name"]) + &lacking + &String::from_iter(cores),
            )
        };
        let lines: Vec<_> = records.iter().map(line).collect();
        for alike in lines.chunk_by(|one, next| key == "NodeName" && one.1 == next.1) {
            let names = match alike {
                [(name, _)] => name.clone(),
                _ => hostlist::compress(alike.iter().map(|(name, _)| name.as_str())),
            };
            self.lines.push(format!("{key}={names}{}", alike[0].1));
        }
    }

    fn cluster(&mut self) {
        let (catalog, evidence) = (self.catalog, self.evidence);
        let fields = |record, scope, others: &[_]| Fields::of(catalog, record, scope, others);
        self.records(
            "PartitionName",
            &evidence.partitions,
            &fields("partition", "PartitionName", &[]),
            Some("TotalNodes"),
        );
        self.records(
            "NodeName",
            &evidence.nodes,
            &fields("node", "", &["CPUs", "FreeMem", IN_UTC]),
            Some("CPUTot"),
        );
        self.records(
            "ReservationName",
            &evidence.reservations,
            &fields("reservation", "", &[IN_UTC]),
            Some("StartTime"),
        );
        self.lines.extend(
            evidence
                .none_reserved
                .then(|| super::scan::NO_RESERVATIONS.into()),
        );
        self.records(
            "LicenseName",
            &evidence.licences,
            &fields("licence", "", &[]),
            None,
        );
        let topology = fields("topology", "", &[]);
        for (name, record) in evidence.topology.iter() {
            let key = ["SwitchName", "BlockName"]
                .into_iter()
                .find(|key| record.get(key).is_some());
            self.lines.extend(
                key.map(|key| {
                    format!("{key}={name}{} Level=N/A", topology.written(record, &[key]))
                }),
            );
        }
        self.records(
            "QOSName",
            &evidence.qos,
            &fields("QOS", "sacctmgr qos", &["GrpTRESRaw", "GrpWallRaw"]),
            None,
        );
        self.records(
            "DefaultsOfUser",
            &evidence.users,
            &fields("", "", &["DefaultAccount", "AdminLevel"]),
            None,
        );
        let own = [
            "User",
            "Partition",
            "Parent",
            "Fairshare",
            "Share",
            "DefaultAccount",
            "GrpWallRaw",
        ];
        let association = fields("association", "sacctmgr association", &own);
        for record in evidence.associations.records() {
            let written = association.written(record, &["Account", "Cluster"]);
            self.lines
                .push(format!("AccountName={}{written}", record.text("Account")));
        }
    }

    fn registrations(&mut self) {
        let names = [
            "CPUs",
            "Boards",
            "SocketsPerBoard",
            "CoresPerSocket",
            "ThreadsPerCore",
            "RealMemory",
            "Gres",
            "UpTime",
        ];
        let fields = Fields::of(self.catalog, "", "", &names);
        self.records("NodeName", &self.evidence.registrations, &fields, None);
    }

    fn jobs(&mut self) {
        let fields = Fields::of(
            self.catalog,
            "job",
            "",
            &["ExitCode", "Tasks/Core", ONLY_NODES, IN_UTC],
        );
        let held = Fields::of(
            self.catalog,
            "",
            "",
            &["CPU_IDs", "CPUs", "Cores", "Mem", "GRES", "GRES_IDX"],
        );
        for (label, job) in self.evidence.jobs.iter() {
            let id = job
                .get("JobId")
                .unwrap_or(if label.is_empty() { "N/A" } else { label });
            let mut line = format!("JobId={id}{}", fields.written(job, &["JobId"]));
            for holding in &job.holdings {
                line += &format!(
                    " Nodes={}{}",
                    holding.text("Nodes"),
                    held.written(holding, &[])
                );
            }
            self.lines.push(line);
        }
    }

    fn history(&mut self) {
        let rows = &self.evidence.history;
        let is_shown = |(key, _): &(&str, &str)| {
            *key == "RunTime" || rows.records().any(|row| row.get(key).is_some())
        };
        let columns: Vec<_> = HISTORY.into_iter().filter(is_shown).collect();
        if !rows.is_empty() {
            self.lines.push(
                columns
                    .iter()
                    .fold("JobID".into(), |line: String, (_, name)| line + "|" + name),
            );
        }
        for (label, row) in rows.iter() {
            let cell = |line: String, (key, _): &(&str, &str)| {
                line + "|"
                    + &row.text(key).replace('|', " ")
                    + if row.is_cut(key) { "..." } else { "" }
            };
            self.lines.push(columns.iter().fold(label.into(), cell));
        }
    }

    /// What was typed and what Slurm said, in their order, and then the scripts.
    fn session(&mut self) {
        let evidence = self.evidence;
        let pairs = paired(evidence);
        let typed = pairs.iter().filter_map(|(submission, _)| *submission);
        let mut lines: Vec<Sourced> = typed
            .map(|submission| (submission.line, self.typed(submission)))
            .collect();
        lines.extend(
            evidence
                .messages
                .iter()
                .map(|message| (message.line, message.printed.clone())),
        );
        lines.arrange_by_key(|(line, _)| *line);
        self.lines.extend(
            lines
                .iter()
                .flat_map(|(_, text)| text.lines())
                .map(String::from),
        );
        for (_, name) in pairs.into_iter().filter_map(|(_, script)| script) {
            self.script(evidence.sections.get(name).map_or(&[], Vec::as_slice));
        }
    }

    /// The options that bear on scheduling, and of `--wrap` only what the engine reads.
    fn options(&self, program: &'static str, text: &str) -> String {
        let line = Statement::single(Line {
            number: 0,
            text,
            derived: true,
        });
        let words = words::split(&line, 0, Dialect::Directive).unwrap_or_default();
        let mut kept = String::new();
        for part in words.split_inclusive(|word| word.text == ":") {
            let Ok((options, rest)) = getopt::job_options(self.catalog, program, part) else {
                return format!(" {}", trim(text));
            };
            for (entry, pair) in options
                .into_iter()
                .filter(|(entry, _)| entry.standing != Standing::Irrelevant)
            {
                let value = if entry.name == CommandOption::Wrap.name() {
                    body([pair.value.as_str()].into_iter())
                } else {
                    without_path(&pair.value).into()
                };
                kept.extend([
                    " ",
                    entry.name,
                    if value.is_empty() { "" } else { "=" },
                    &words::quote(&value),
                ]);
            }
            kept.extend(
                rest.iter()
                    .map(|word| format!(" {}", words::quote(&word.text))),
            );
        }
        kept
    }

    fn typed(&self, submission: &PastedSubmission) -> String {
        let PastedSubmission {
            program, operands, ..
        } = submission;
        let operand = match operands.first() {
            Some(_) if *program == "sbatch" => " script".into(),
            Some(path) if path != "sleep" => format!(" {}", words::quote(file_name(path))),
            Some(_) => format!(" {}", body([operands.join(" ").as_str()].into_iter())),
            None => String::new(),
        };
        let user = submission.user.as_deref().unwrap_or_default();
        format!(
            "{user}$ {program}{}{operand}",
            self.options(program, &submission.options)
        )
    }

    fn script(&mut self, lines: &[Sourced]) {
        self.lines.push("#!/bin/sh".into());
        let mut has_begun = false;
        for (_, text) in lines {
            let options = script::directive(trim(text))
                .map(|start| self.options("sbatch", &trim(text)[start..]));
            match options {
                Some(options) if options.is_empty() => {}
                // Indented, or after the first command, it is ignored, which may be the trouble.
                Some(options) => self.lines.push(format!(
                    "{}#SBATCH{options}",
                    if text.starts_with('#') { "" } else { " " }
                )),
                None if has_begun || trim(text).is_empty() || trim(text).starts_with('#') => {}
                None => {
                    self.lines
                        .push(body(lines.iter().map(|(_, text)| text.as_str())));
                    has_begun = true;
                }
            }
        }
    }
}

fn without_path(value: &str) -> &str {
    if value.starts_with('/') {
        file_name(value)
    } else {
        value
    }
}

/// Commands that run as long as these, and end as they do.
fn body<'a>(lines: impl Iterator<Item = &'a str> + Clone) -> String {
    let body = script::body(lines);
    let sleep = body
        .run_time
        .map_or("true".into(), |time| format!("sleep {}", time.0));
    match body.exit_code {
        0 => sleep,
        code => format!("{sleep}; exit {code}"),
    }
}
