//! A job that really ran had its account and its QOS, whatever the tables of today list.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::import::evidence::Evidence;
use crate::import::write::{Writer, word};
use crate::model::assumption::Fact;
use crate::model::command::{AccountVerb, Entity};
use crate::model::config::Config;
use crate::syntax;
use crate::syntax::FALLBACK_ACCOUNT;
use crate::syntax::source::{Line, Sections, trim};
use crate::syntax::values::{brief, items};

/// What the `sacctmgr` lines so far add.
#[derive(Default)]
struct Added {
    accounts: BTreeSet<String>,
    qos: BTreeSet<String>,
    /// By user.
    associations: BTreeMap<String, BTreeSet<String>>,
}

impl Writer<'_> {
    /// Adds what the jobs need and the database lacks. Tells whether there is a database.
    pub(super) fn admit_history(&mut self, evidence: &mut Evidence, config: &Config) -> bool {
        let (mut added, section) = self.added();
        let mut jobs = evidence.trace.jobs.iter();
        let is_named = jobs.any(|job| job.account.is_some() || job.qos.is_some());
        if !is_named && !config.accounting.database && added.associations.len() == 1 {
            return false;
        }
        suit_partitions(evidence, config);
        let mut used = BTreeMap::<(String, Option<String>), BTreeSet<String>>::new();
        for job in &evidence.trace.jobs {
            let lower =
                |name: &Option<String>| name.as_deref().map(|name| word(name).to_ascii_lowercase());
            let owner = (word(&job.user), lower(&job.account));
            used.entry(owner).or_default().extend(lower(&job.qos));
        }
        let mut lines = Vec::new();
        let new_qos: BTreeSet<&str> = (used.values().flatten())
            .filter(|name| !added.qos.contains(*name))
            .map(String::as_str)
            .collect();
        if !new_qos.is_empty() {
            let names = Vec::from_iter(new_qos).join(",");
            lines.push(format!("sacctmgr add qos {names}"));
            let text = format!("There are no limits in QOS {}.", brief(&names));
            self.assume(Fact::Qos, &text, Some("sacctmgr -P show qos"));
        }
        for ((user, account), qos) in &used {
            let own = added.associations.entry(user.clone()).or_default();
            let account = account.as_ref().or(own.first()).cloned();
            let account = account.unwrap_or(FALLBACK_ACCOUNT.into());
            if added.accounts.insert(account.clone()) {
                lines.push(format!("sacctmgr add account {account}"));
            }
            if own.insert(account.clone()) {
                lines.push(format!("sacctmgr add user {user} Account={account}"));
                let text = "Users whose associations are not listed have no limits.";
                self.assume(Fact::Associations, text, Some("sacctmgr -P show assoc"));
            }
            let listed = evidence.associations.get(&format!("{account}|{user}|"));
            let listed = listed
                .and_then(|record| record.get("QOS"))
                .unwrap_or("normal");
            let lacking = qos
                .iter()
                .filter(|name| !items(listed).any(|known| known == *name));
            let lacking = Vec::from_iter(lacking.map(String::as_str)).join(",");
            if !lacking.is_empty() {
                let whom = format!("{user} where Account={account}");
                lines.push(format!("sacctmgr modify user {whom} set QOS+={lacking}"));
            }
        }
        lines
            .into_iter()
            .for_each(|line| self.add(section, 0, line));
        true
    }

    /// With the section in which the last of the lines stands.
    fn added(&self) -> (Added, &'static str) {
        let (mut sections, mut last) = (Sections::default(), "state");
        for name in ["commands", "state"] {
            let lines = self.sections.get(name).into_iter().flatten();
            let lines = lines.filter(|(_, text)| trim(text).starts_with("sacctmgr"));
            if name == "commands" && lines.clone().next().is_some() {
                last = name;
            }
            sections.prepend(
                "commands",
                lines.map(|(number, text)| Line {
                    number: *number,
                    text,
                    derived: true,
                }),
            );
        }
        let mut added = Added::default();
        added.accounts.insert("root".into());
        added.qos.insert("normal".into());
        added
            .associations
            .insert("root".into(), ["root".into()].into());
        let scenario = syntax::parse_sections(&sections);
        let commands = scenario.account_commands();
        for command in commands.filter(|command| command.verb == AccountVerb::Add) {
            let names = command.names.iter().cloned();
            match command.entity {
                Entity::Account => added.accounts.extend(names),
                Entity::Qos => added.qos.extend(names),
                Entity::User => names.for_each(|user| {
                    let own = added.associations.entry(user).or_default();
                    own.extend(command.accounts.iter().cloned());
                }),
            }
        }
        (added, last)
    }
}

/// Where no column shows them, a job had an account and a QOS that its partition allows.
fn suit_partitions(evidence: &mut Evidence, config: &Config) {
    for job in &mut evidence.trace.jobs {
        let named = job
            .partition
            .as_deref()
            .and_then(|name| config.partition_named(name));
        let Some(partition) = named
            .or(config.default_partition)
            .map(|id| config.partition(id))
        else {
            continue;
        };
        for (name, access) in [
            (&mut job.account, &partition.accounts),
            (&mut job.qos, &partition.qos_access),
        ] {
            if name.is_none() {
                *name = access.allowed().first().cloned();
            }
        }
    }
}
