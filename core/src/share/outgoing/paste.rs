//! A paste, once it has been condensed to what was read from it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::names::Kind;
use super::records::written;
use super::sections::{Files, Kept, SectionRole};
use super::{Filter, WITHHELD};
use crate::import::KEPT;
use crate::model::scenario::Standing;
use crate::syntax::catalog::output;
use crate::syntax::commands::script;
use crate::syntax::conf::records;
use crate::syntax::reader::Pair;
use crate::syntax::source::{Line, Statement, is_blank, trim};
use crate::syntax::values::is_any;

/// Only what Slurm prints has one of these, and no line of a configuration file.
const PRINTED_KEYS: [&str; 10] = [
    "JobId",
    "ReservationName",
    "LicenseName",
    "QOSName",
    "AccountName",
    "DefaultsOfUser",
    "CPUTot",
    "TotalNodes",
    "UpTime",
    "Level",
];

impl Filter {
    pub(super) fn paste(&mut self, lines: &[Line], kept: &mut Kept) {
        let mut columns = Vec::new();
        for &line in lines {
            let text = line.text.strip_prefix(KEPT).unwrap_or(line.text);
            let mark = &line.text[..line.text.len() - text.len()];
            let cells: Vec<&str> = text.split('|').collect();
            let copy = if cells[0] == "JobID" {
                columns = cells;
                Some(text.into())
            } else if cells.len() > 1 && cells.len() == columns.len() {
                let cells = columns
                    .iter()
                    .zip(cells)
                    .map(|(key, cell)| self.field(key, cell, true));
                Some(cells.collect::<Vec<_>>().join("|"))
            } else {
                self.pasted(Line { text, ..line })
            };
            kept.put(line, copy.map(|text| format!("{mark}{text}")));
        }
    }

    fn pasted(&mut self, line: Line) -> Option<String> {
        let (statement, catalog) = (Statement::single(line), self.catalog);
        let first = line.text.split(' ').next().unwrap_or_default();
        if script::directive(trim(line.text)).is_some() {
            return Files::without_any(|files| self.directive(line, files));
        } else if first.ends_with('$') || first == "sacctmgr" {
            let command = Files::without_any(|files| self.command(&statement, false, files))?;
            let lost_prompt = first == "$" && !command.starts_with('$');
            return Some(if lost_prompt {
                format!("$ {command}")
            } else {
                command
            });
        } else if let Some(path) = records::included(line.text) {
            let role = SectionRole::Settings("slurm.conf");
            return Some(format!(
                "Include {}",
                Files::without_any(|files| self.file(path, role, files))
            ));
        }
        let settings = catalog.scope("slurm.conf");
        if let Some(value) = line.text[first.len()..].strip_prefix(" = ") {
            let value = match settings.named(first) {
                Some(_) if is_nothing(value) => value.into(),
                Some(entry) => self.value(settings, entry, value)?,
                None => value.starts_with(char::is_numeric).then(|| value.into())?,
            };
            return Some(format!("{first} = {value}"));
        }
        let (pairs, faults) = records::pairs(&statement);
        if faults.is_empty() && pairs.iter().any(|pair| PRINTED_KEYS.contains(&&*pair.key)) {
            let is_job = pairs[0].key == "JobId";
            let field = |pair: &Pair| match self.field(&pair.key, &pair.value, is_job) {
                value if value == pair.value => written(&statement, pair.span).into(),
                value if value.contains(is_blank) => format!("{}=\"{value}\"", pair.key),
                value => format!("{}={value}", pair.key),
            };
            return Some(pairs.iter().map(field).collect::<Vec<_>>().join(" "));
        }
        let has_key = |file: &&str| {
            pairs.iter().all(|pair| {
                catalog
                    .find(file)
                    .is_some_and(|scope| scope.named(&pair.key).is_some())
            })
        };
        let begins_setting = first
            .split_once('=')
            .is_some_and(|(key, _)| settings.named(key).is_some());
        let file = ["gres.conf", "topology.conf"]
            .into_iter()
            .find(has_key)
            .filter(|_| first.contains('='));
        match file.or(begins_setting.then_some("slurm.conf")) {
            Some(file) => self.record(file, &statement),
            None => Some(self.message(line.text)),
        }
    }

    /// The value of a field of a record or table that Slurm printed.
    fn field(&mut self, key: &str, value: &str, is_job: bool) -> String {
        if is_nothing(value) {
            return value.into();
        } else if let Some(whole) = value.strip_suffix("...") {
            return self.field(key, whole, is_job) + "...";
        }
        let is_unread = |row: output::FieldGroup| {
            row.standing == Standing::NotModelled
                && key != "QOS"
                && row.names.split(' ').any(|name| name == key)
                && !row.usual.split(' ').any(|usual| is_any(value, &[usual]))
        };
        if value.contains(char::is_alphabetic)
            && !is_any(value, &["Yes"])
            && output::rows().any(is_unread)
        {
            return WITHHELD.into();
        }
        let setting = match key {
            "Reason" if is_job => return self.names.job_reason(value),
            "Reason" => return self.names.node_reason(value),
            "Switches" if !is_job => return self.names.hostlist(Kind::Switch, value),
            // Its number would tell who it is.
            "UserId" if self.names.renames => {
                return self
                    .names
                    .of(Kind::User, value.split('(').next().unwrap_or(value));
            }
            "UserId" | "DefaultsOfUser" => "User",
            "NodeList" => "Nodes",
            "AccountName" | "ParentName" | "DefAcct" => "Account",
            "QOSName" | "DefQOS" | "Name" => "QOS",
            "Partitions" => "Partition",
            "Reservation" => "ReservationName",
            "LicensesAlloc" => "Licenses",
            "ActiveFeatures" => "Features",
            other => other,
        };
        self.names.value(setting, value)
    }

    /// An error or a line of a log. It has names after the words for them, and those met elsewhere.
    fn message(&mut self, text: &str) -> String {
        let (catalog, mut previous) = (self.catalog, "");
        let word = |word| {
            let label = core::mem::replace(&mut previous, word).to_ascii_lowercase();
            let name = word.trim_matches(['\'', '"', '(', ')', ',', '.', ':', ';']);
            let is_marked = name.contains(|c: char| c.is_numeric() || c == '_')
                || word.starts_with(['\'', '"']);
            let replacement = match (name.split_once('='), label.as_str()) {
                (Some((key, value)), _) => {
                    let scopes = [
                        "slurm.conf",
                        "sbatch",
                        "NodeName",
                        "PartitionName",
                        "gres.conf",
                    ]
                    .map(|name| catalog.scope(name));
                    let setting = scopes
                        .into_iter()
                        .find_map(|scope| Some((scope, scope.named(key)?)));
                    let is_field = |row: output::FieldGroup| {
                        row.standing == Standing::Used
                            && row.names.split(' ').any(|name| name == key)
                    };
                    let value = match setting {
                        _ if output::rows().any(is_field) => Some(self.field(key, value, true)),
                        Some((scope, entry)) => self.value(scope, entry, value),
                        None => (!value.contains(char::is_alphabetic)).then(|| value.into()),
                    };
                    format!("{key}={}", value.as_deref().unwrap_or(WITHHELD))
                }
                (None, _) if !is_marked || !name.starts_with(char::is_alphabetic) => name.into(),
                (None, "node" | "nodes" | "host" | "on") => self.names.hostlist(Kind::Host, name),
                (None, "user") => self.names.of(Kind::User, name),
                (None, "account") => self.names.of(Kind::Account, name),
                (None, "partition") => self.names.of(Kind::Partition, name),
                (None, "qos") => self.names.of(Kind::Qos, name),
                (None, _) => name.into(),
            };
            match replacement == name {
                true if name.contains('=') => self.names.setting_in_message(word),
                true => self.names.word_of_slurm(word),
                false => word.replacen(name, &replacement, 1),
            }
        };
        text.split(' ').map(word).collect::<Vec<_>>().join(" ")
    }
}

fn is_nothing(value: &str) -> bool {
    is_any(
        value,
        &["", "N/A", "(null)", "None", "None assigned", "Unknown"],
    )
}
