//! The `sacctmgr` commands that bring back accounts, users and QOS.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Writer, word};
use crate::import::evidence::{Evidence, Record, megabytes};
use crate::model::arrange::Arrange;
use crate::model::assumption::Fact;
use crate::model::command::Limit;
use crate::model::config::Config;
use crate::model::scenario::Standing;
use crate::syntax::FALLBACK_ACCOUNT;
use crate::syntax::commands::words::quote;
use crate::syntax::conf::SHOW_CONFIG;
use crate::syntax::values::{brief, is_any, items};

/// The user in `alice(2001)`.
pub fn user_of(job: &Record) -> String {
    let name = job
        .get("UserId")
        .and_then(|id| id.split('(').next())
        .filter(|name| !name.is_empty())
        .unwrap_or("user");
    if name.parse::<u32>().is_ok() {
        format!("user{name}")
    } else {
        word(name)
    }
}

/// A job that is in a partition has an account and QOS that it allows, even if no table shows them.
fn admit_jobs(evidence: &mut Evidence, config: &Config) {
    for (_, job) in evidence.jobs.iter_mut() {
        let Some(id) = items(job.text("Partition")).find_map(|name| config.partition_named(name))
        else {
            continue;
        };
        let partition = config.partition(id);
        for (key, access) in [
            ("Account", &partition.accounts),
            ("QOS", &partition.qos_access),
        ] {
            if let (None, Some(first)) = (job.get(key), access.allowed().first()) {
                job.set(key, first);
            }
        }
    }
}

/// `sshare` leaves out the partition unless asked, so its row may be that of an association in one.
fn fold_shares(evidence: &mut Evidence) {
    let owner = |record: &Record| {
        format!(
            "{}|{}|",
            record.text("Account").to_ascii_lowercase(),
            record.text("User")
        )
    };
    let is_listed = |record: &Record| record.any(&["Cluster", "QOS"]).is_some();
    let mut usage: BTreeMap<String, String> = (evidence.associations.iter())
        .filter(|(_, record)| record.get("Partition").is_none() && !is_listed(record))
        .filter_map(|(name, record)| Some((name.into(), record.get("RawUsage")?.into())))
        .collect();
    let mut folded = BTreeSet::new();
    for (_, record) in evidence.associations.iter_mut() {
        if record.get("Partition").is_some()
            && record.get("RawUsage").is_none()
            && let Some((name, used)) = usage.remove_entry(&owner(record))
        {
            record.set("RawUsage", &used);
            folded.insert(name);
        }
    }
    evidence
        .associations
        .retain(|record| record.get("Partition").is_some() || !folded.contains(&owner(record)));
}

impl Writer<'_> {
    pub(super) fn accounts(&mut self, evidence: &mut Evidence, config: &Config) {
        if let Some(ours) = evidence.cluster.as_ref().filter(|_| {
            !evidence.other_clusters.is_empty() && evidence.settings.get("ClusterName").is_none()
        }) {
            let text = format!(
                "The cluster is {}, so the rows for other clusters play no part.",
                brief(ours)
            );
            self.assume(Fact::Associations, &text, Some(SHOW_CONFIG));
        }
        for (line, arguments) in &evidence.account_commands {
            self.add("state", *line, format!("sacctmgr {arguments}"));
        }
        let listed = !evidence.associations.is_empty() || !evidence.qos.is_empty();
        if !listed && (!config.accounting.database || !evidence.account_commands.is_empty()) {
            let limited = evidence
                .partitions
                .records()
                .any(|partition| partition.get("QOS").is_some());
            if limited && evidence.account_commands.is_empty() {
                self.assume(
                    Fact::Qos,
                    "The partitions' QOS have no limits.",
                    Some("sacctmgr -P show qos"),
                );
            }
            return;
        }
        fold_shares(evidence);
        admit_jobs(evidence, config);
        self.cover_jobs(evidence, config);
        self.qos(evidence);
        let parents = self.parents(evidence);
        let mut added = BTreeSet::from([String::from("root")]);
        for record in evidence.associations.records() {
            self.add_account(
                evidence,
                &record.text("Account").to_ascii_lowercase(),
                &parents,
                &mut added,
            );
        }
        let mut users: Vec<&Record> = evidence
            .associations
            .records()
            .filter(|record| record.get("User").is_some())
            .collect();
        // A user's first account becomes the default.
        let defaults = self.default_accounts(evidence);
        users.arrange_by_key(|user| {
            defaults
                .get(user.text("User"))
                .is_some_and(|account| !is_any(account, &[user.text("Account")]))
        });
        for user in users {
            let (name, account) = (word(user.text("User")), word(user.text("Account")));
            let partition = user
                .get("Partition")
                .map(|name| format!(" Partition={}", word(name)))
                .unwrap_or_default();
            let mut fields = self.account_fields("sacctmgr association", user);
            let level = evidence
                .users
                .get(user.text("User"))
                .and_then(|user| user.get("AdminLevel"));
            fields.extend(level.map(|level| format!(" AdminLevel={}", word(level))));
            if (name.as_str(), account.as_str()) != ("root", "root") {
                self.add(
                    "state",
                    user.line,
                    format!("sacctmgr add user {name} Account={account}{partition}{fields}"),
                );
            }
        }
        self.usage(evidence, config);
    }

    /// By user, where it is shown.
    fn default_accounts<'e>(&mut self, evidence: &'e Evidence) -> BTreeMap<&'e str, &'e str> {
        let rows =
            || (evidence.associations.records()).filter_map(|row| Some((row.get("User")?, row)));
        let defaults: BTreeMap<&str, &str> = (rows().chain(evidence.users.iter()))
            .filter_map(|(user, record)| Some((user, record.get("DefaultAccount")?)))
            .collect();
        let mut firsts = BTreeMap::new();
        let is_open = rows().any(|(user, row)| {
            !defaults.contains_key(user)
                && *firsts.entry(user).or_insert(row.text("Account")) != row.text("Account")
        });
        // A job in the queue shows its account.
        if is_open && !(evidence.submissions.is_empty() && evidence.scripts.is_empty()) {
            let text = "A user's default account is the first that is listed.";
            self.assume(
                Fact::Associations,
                text,
                Some("scontrol -o show assoc_mgr flags=users"),
            );
        }
        defaults
    }

    /// Gives each job an association and QOS, where the tables lack them.
    fn cover_jobs(&mut self, evidence: &mut Evidence, config: &Config) {
        // Where the settings enforce nothing, users need no association, and no table will list one.
        let may_be_limited = config.accounting.enforce_associations || !evidence.shows_settings();
        let of_job = |job: &Record| {
            (
                user_of(job),
                job.whole("Account").map(word),
                job.whole("QOS").map(word),
            )
        };
        let needs: BTreeSet<_> = evidence.jobs.records().map(of_job).collect();
        let pairs = |record: &Record| {
            [Some(record.text("Account").to_ascii_lowercase()), None]
                .map(|account| (String::from(record.text("User")), account))
        };
        let known: BTreeSet<_> = evidence.associations.records().flat_map(pairs).collect();
        let shows_qos = evidence
            .associations
            .records()
            .any(|record| record.get("QOS").is_some());
        let asked: BTreeSet<&str> = needs
            .iter()
            .filter_map(|(.., qos)| qos.as_deref())
            .filter(|name| *name != "normal")
            .collect();
        if !shows_qos && !evidence.associations.is_empty() && !asked.is_empty() {
            let root = evidence.associations.entry("root||", 0);
            root.set("Account", "root");
            asked
                .iter()
                .for_each(|name| root.extend("QOS", &format!("+{name}")));
            let text = "Everyone may use the QOS that the listed jobs have.";
            self.assume(Fact::Associations, text, Some("sacctmgr -P show assoc"));
        }
        for (user, account, qos) in needs {
            if !known.contains(&(
                user.clone(),
                account.as_deref().map(str::to_ascii_lowercase),
            )) {
                let account = account.as_deref().unwrap_or(FALLBACK_ACCOUNT);
                let record = evidence
                    .associations
                    .entry(&format!("{}|{user}|", account.to_ascii_lowercase()), 0);
                *record = core::mem::take(record)
                    .with("Account", account)
                    .with("User", &user);
                record.extend("QOS", &format!("+{}", qos.as_deref().unwrap_or("normal")));
                if may_be_limited {
                    self.assume(
                        Fact::Associations,
                        "Users whose associations are not listed have no limits.",
                        Some("sacctmgr -P show assoc"),
                    );
                }
            }
        }
    }

    fn qos(&mut self, evidence: &Evidence) {
        let lists = evidence
            .associations
            .records()
            .flat_map(|record| [record.text("QOS"), record.text("DefaultQOS")]);
        let lists = lists
            .chain(evidence.qos.records().map(|qos| qos.text("Preempt")))
            .chain(evidence.jobs.records().filter_map(|job| job.whole("QOS")));
        let named = lists
            .flat_map(items)
            .map(|name| word(name.trim_start_matches(['+', '-'])).to_ascii_lowercase());
        let defined: BTreeSet<String> = evidence
            .qos
            .iter()
            .map(|(name, _)| word(name).to_ascii_lowercase())
            .collect();
        let missing: BTreeSet<String> = named
            .filter(|name| !defined.contains(name) && name != "normal" && !name.is_empty())
            .collect();
        if !missing.is_empty() {
            let names = missing.into_iter().collect::<Vec<_>>().join(",");
            self.add("state", 0, format!("sacctmgr add qos {names}"));
            self.assume(
                Fact::Qos,
                &format!("There are no limits in QOS {}.", brief(&names)),
                Some("sacctmgr -P show qos"),
            );
        }
        for (name, qos) in evidence.qos.iter() {
            let fields = self.account_fields("sacctmgr qos", qos);
            match word(name).as_str() {
                "normal" if fields.is_empty() => {}
                "normal" => self.add(
                    "state",
                    qos.line,
                    format!("sacctmgr modify qos normal set{fields}"),
                ),
                name => self.add(
                    "state",
                    qos.line,
                    format!("sacctmgr add qos {name}{fields}"),
                ),
            }
        }
        // A QOS can displace only those that exist already.
        for (name, qos) in evidence
            .qos
            .iter()
            .filter(|(_, qos)| qos.get("Preempt").is_some())
        {
            self.add(
                "state",
                qos.line,
                format!(
                    "sacctmgr modify qos {} set Preempt={}",
                    word(name),
                    quote(qos.text("Preempt"))
                ),
            );
        }
    }

    /// Each account's parent. `sacctmgr` lists the tree depth first with siblings in order of name,
    /// which leaves few ways to read a table that has no column for the parent.
    fn parents(&mut self, evidence: &Evidence) -> BTreeMap<String, String> {
        let account = |record: &Record| record.text("Account").to_ascii_lowercase();
        let with_users: BTreeSet<String> = evidence
            .associations
            .records()
            .filter(|record| record.get("User").is_some())
            .map(account)
            .collect();
        let (mut parents, mut path) = (BTreeMap::new(), Vec::<String>::new());
        for record in evidence
            .associations
            .records()
            .filter(|record| record.get("User").is_none() && account(record) != "root")
        {
            let name = account(record);
            let has_no_users = path.last().is_some_and(|above| !with_users.contains(above));
            let sibling = path
                .iter()
                .position(|earlier| *earlier < name)
                .filter(|_| !has_no_users || record.get("Parent").is_some());
            path.truncate(sibling.unwrap_or(path.len()).min(32));
            let guess = path.last().map_or("root", String::as_str);
            parents.insert(
                name.clone(),
                record.get("Parent").unwrap_or(guess).to_ascii_lowercase(),
            );
            if record.get("Parent").is_none() && guess != "root" {
                self.assume(
                    Fact::AccountTree,
                    "The tree of accounts is as the order of their rows suggests.",
                    Some("sshare -a -P"),
                );
            }
            path.push(name);
        }
        parents
    }

    /// Adds the account, after those above it.
    fn add_account(
        &mut self,
        evidence: &Evidence,
        name: &str,
        parents: &BTreeMap<String, String>,
        added: &mut BTreeSet<String>,
    ) {
        let root = evidence
            .associations
            .get("root||")
            .filter(|_| added.insert(String::new()));
        if let Some((line, fields)) = root
            .map(|root| (root.line, self.account_fields("sacctmgr association", root)))
            .filter(|(_, fields)| !fields.is_empty())
        {
            self.add(
                "state",
                line,
                format!("sacctmgr modify account root set{fields}"),
            );
        }
        let lineage =
            core::iter::successors(Some(name), |name| parents.get(*name).map(String::as_str));
        let new: Vec<&str> = lineage
            .take_while(|name| added.insert(String::from(*name)))
            .collect();
        for name in new.into_iter().rev() {
            let record = evidence.associations.get(&format!("{name}||"));
            let fields = record
                .map(|record| self.account_fields("sacctmgr association", record))
                .unwrap_or_default();
            let parent = parents
                .get(name)
                .filter(|parent| *parent != "root")
                .map(|parent| format!(" Parent={}", word(parent)));
            self.add(
                "state",
                record.map_or(0, |record| record.line),
                format!(
                    "sacctmgr add account {}{}{fields}",
                    word(name),
                    parent.unwrap_or_default()
                ),
            );
        }
    }

    /// The record's limits and the like as arguments, without those that say nothing.
    fn account_fields(&self, scope: &'static str, record: &Record) -> String {
        let elsewhere = [
            "Name",
            "Account",
            "User",
            "Partition",
            "Parent",
            "DefaultAccount",
            "Preempt",
            "RawUsage",
        ];
        let usual = "Fairshare=1 Priority=0 GraceTime=00:00:00 PreemptMode=cluster UsageFactor=1.000000 UsageFactor=1.0";
        let mut fields = BTreeMap::new();
        for (key, value) in record
            .fields()
            .filter(|(key, value)| key.len() > 2 && !is_any(value, &["UNLIMITED"]))
        {
            let entry = self
                .catalog
                .scope(scope)
                .abbreviated(key)
                .filter(|entry| entry.standing != Standing::Irrelevant);
            if let Some(entry) = entry.filter(|entry| {
                !elsewhere.contains(&entry.name)
                    && !super::settings::is_default(usual, entry.name, value)
            }) {
                fields.insert(Limit::spelling(entry.name), whole_megabytes(value));
            }
        }
        fields
            .into_iter()
            .map(|(name, value)| format!(" {name}={}", quote(&value)))
            .collect()
    }
}

/// `sacctmgr` prints `mem=62.50G`, but doesn't read it.
fn whole_megabytes(list: &str) -> String {
    let item = |item: &str| {
        item.strip_prefix("mem=")
            .and_then(megabytes)
            .map_or(item.into(), |size| format!("mem={size}"))
    };
    items(list).map(item).collect::<Vec<String>>().join(",")
}
