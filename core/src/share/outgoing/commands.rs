//! Command lines. One that Slurm refuses is refused in the copy too.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::names::{Kind, is_address};
use super::options::{Operands, is_job_list};
use super::records::{is_slip, line_of, written};
use super::sections::Files;
use super::{Filter, Omission, WITHHELD};
use crate::model::ids::JobLabel;
use crate::syntax::catalog::{CatalogScope, abbreviates};
use crate::syntax::commands::words::{Word, quote};
use crate::syntax::commands::{pipe, prompt_and_words};
use crate::syntax::source::{Statement, trim};
use crate::syntax::values::{duration, is_any};

const SCONTROL_VERBS: [&str; 17] = [
    "update",
    "create",
    "delete",
    "show",
    "hold",
    "uhold",
    "release",
    "requeue",
    "requeuehold",
    "suspend",
    "resume",
    "top",
    "reconfigure",
    "version",
    "ping",
    "reboot_nodes",
    "cancel_reboot",
];
const SACCTMGR_VERBS: [&str; 8] = [
    "add", "create", "modify", "update", "delete", "remove", "show", "list",
];

/// What `scontrol show` and `sacctmgr` can be about, with the kind of name that may follow.
const SHOWN: [(&str, Option<Kind>); 11] = [
    ("jobs", None),
    ("jobid", None),
    ("nodes", Some(Kind::Host)),
    ("nodename", Some(Kind::Host)),
    ("hostnames", Some(Kind::Host)),
    ("hostlist", Some(Kind::Host)),
    ("partitions", Some(Kind::Partition)),
    ("partitionname", Some(Kind::Partition)),
    ("reservations", Some(Kind::Reservation)),
    ("licenses", Some(Kind::Licence)),
    ("topology", Some(Kind::Switch)),
];
const ENTITIES: [(&str, Option<Kind>); 7] = [
    ("accounts", Some(Kind::Account)),
    ("acct", Some(Kind::Account)),
    ("associations", Some(Kind::Account)),
    ("users", Some(Kind::User)),
    ("qos", Some(Kind::Qos)),
    ("clusters", None),
    ("tres", None),
];

/// A command's words, and what is kept of those that have been looked at.
struct Rewrite<'a> {
    statement: &'a Statement<'a>,
    kept: Vec<String>,
}

impl Rewrite<'_> {
    fn keep(&mut self, word: &Word) {
        self.kept.push(written(self.statement, word.span).into());
    }

    fn replace(&mut self, word: &Word, text: &str) {
        if text == word.text {
            self.keep(word);
        } else {
            self.kept.push(quote(text));
        }
    }

    /// The word is `key=value`, with whatever sign belongs to the key.
    fn revalue(&mut self, word: &Word, value: &str) {
        match word.text.split_once('=') {
            Some((key, old)) if old != value => self.kept.push(format!("{key}={}", quote(value))),
            _ => self.keep(word),
        }
    }
}

fn entity(table: &[(&str, Option<Kind>)], word: &str) -> Option<Option<Kind>> {
    let found = table.iter().find(|(name, _)| abbreviates(word, name, 1));
    found.map(|(_, kind)| *kind)
}

impl Filter {
    pub(super) fn command(
        &mut self,
        statement: &Statement,
        keeps_comment: bool,
        files: &mut Files,
    ) -> Option<String> {
        let source = pipe::source(statement);
        let Ok((user, words)) = prompt_and_words(source.as_ref().unwrap_or(statement)) else {
            self.omit(Omission::UnreadLines);
            return Some(WITHHELD.into());
        };
        let (program, arguments) = words.split_first()?;
        let prompt = user.map(|name| quote(&self.names.of(Kind::User, &name)) + "$");
        let mut line = Rewrite {
            statement,
            kept: Vec::from_iter(prompt),
        };
        let (catalog, name) = (self.catalog, program.text.to_ascii_lowercase());
        let programs = catalog.scope("commands");
        if programs.named(&name).is_none() {
            self.omit(Omission::UnreadLines);
            let is_shown = is_slip(programs, &name);
            line.replace(program, if is_shown { &program.text } else { WITHHELD });
            return Some(line.kept.join(" "));
        }
        line.keep(program);
        match (name.as_str(), catalog.find(&name)) {
            ("scontrol", _) => self.scontrol(arguments, &mut line),
            ("sacctmgr", _) => self.sacctmgr(arguments, &mut line),
            ("expect", _) => self.expect(arguments, &mut line),
            ("workload" | "recorded", Some(scope)) => {
                self.names.keeps_stock_users |= name == "workload";
                arguments
                    .iter()
                    .for_each(|word| self.pair(scope, word, &mut line));
            }
            (_, Some(scope)) => {
                let operands = match name.as_str() {
                    "sbatch" => Operands::Script,
                    "srun" | "salloc" => Operands::Program,
                    _ => Operands::Jobs,
                };
                line.kept
                    .extend(self.options(scope, statement, arguments, operands, files));
            }
            (_, None) => (arguments.iter())
                .for_each(|word| self.keep_if(duration(&word.text).is_ok(), word, &mut line)),
        }
        if let Some(source) = &source {
            let sifts =
                !is_any(&name, &["sbatch", "srun", "salloc"]) && pipe::filters(statement).is_ok();
            line.kept
                .push(self.pipe(&statement.text[source.text.len()..], sifts));
            return Some(line_of(&statement.text, &line.kept));
        }
        match trim(&statement.text[words.last()?.span.end as usize..]) {
            "" => {}
            comment if keeps_comment => line.kept.push(self.names.prose(comment)),
            _ => self.omit(Omission::Comments),
        }
        Some(line_of(&statement.text, &line.kept))
    }

    fn pipe(&mut self, text: &str, sifts: bool) -> String {
        if sifts && !text.split(' ').any(is_address) {
            return self.names.every_name_in(text);
        }
        self.omit(Omission::UnreadLines);
        format!("| {WITHHELD}")
    }

    fn keep_if(&mut self, is_read: bool, word: &Word, line: &mut Rewrite) {
        if is_read {
            line.keep(word);
        } else {
            self.omit(Omission::UnreadLines);
            line.kept.push(WITHHELD.into());
        }
    }

    /// Keeps the program's own flags, and gives the other words.
    fn after_flags<'w>(
        &mut self,
        program: &'static str,
        words: &'w [Word],
        line: &mut Rewrite,
    ) -> Vec<&'w Word> {
        let is_flag = |word: &&Word| {
            word.text.starts_with('-') && !word.text.contains('=') && word.text != "-1"
        };
        let (flags, rest): (Vec<&Word>, _) = words.iter().partition(is_flag);
        for flag in flags {
            if flag.text.len() <= 4 || self.catalog.scope(program).named(&flag.text).is_some() {
                line.keep(flag);
            } else {
                self.omit(Omission::UnreadLines);
            }
        }
        rest
    }

    /// A `Key=value` whose key may be cut short. Its command may be refused without it, so the key stays.
    fn pair(&mut self, scope: &CatalogScope, word: &Word, line: &mut Rewrite) {
        let Some(pair) = word.pair() else {
            return self.keep_if(scope.abbreviated(&word.text).is_some(), word, line);
        };
        if let Some(entry) = scope.abbreviated(&pair.key) {
            let value = self.value(scope, entry, &pair.value);
            return line.revalue(word, value.as_deref().unwrap_or(WITHHELD));
        }
        self.omit(Omission::UnreadLines);
        let key = if is_slip(scope, &pair.key) {
            &pair.key
        } else {
            WITHHELD
        };
        line.kept.push(format!("{}={WITHHELD}", quote(key)));
    }

    fn scontrol(&mut self, words: &[Word], line: &mut Rewrite) {
        let words = self.after_flags("scontrol", words, line);
        let Some((word, rest)) = words.split_first() else {
            return;
        };
        let verb = SCONTROL_VERBS
            .into_iter()
            .find(|verb| abbreviates(&word.text, verb, 1));
        self.keep_if(verb.is_some(), word, line);
        match verb {
            None => {}
            Some("show") => self.show(rest, line),
            Some("update" | "create" | "delete") => self.update(rest, line),
            Some("reboot_nodes" | "cancel_reboot") => {
                let catalog = self.catalog;
                let scope = catalog.scope("scontrol reboot");
                for word in rest {
                    match word.text.contains('=') || scope.named(&word.text).is_some() {
                        true => self.pair(scope, word, line),
                        false => line.replace(word, &self.names.hostlist(Kind::Host, &word.text)),
                    }
                }
            }
            Some(_) => {
                for word in rest {
                    match word.text.split_once('=').unwrap_or(("JobId", &word.text)) {
                        (key, name) if is_any(key, &["Name", "JobName"]) => {
                            line.revalue(word, &self.names.of(Kind::Job, name))
                        }
                        (key, list) => self.keep_if(
                            abbreviates(key, "JobId", 1) && is_job_list(list),
                            word,
                            line,
                        ),
                    }
                }
            }
        }
    }

    fn show(&mut self, words: &[&Word], line: &mut Rewrite) {
        let Some((what, rest)) = words.split_first() else {
            return;
        };
        let (key, glued) = what.text.split_once('=').unwrap_or((&what.text, ""));
        let mut name = |text: &str| match entity(&SHOWN, key).flatten() {
            Some(kind @ (Kind::Host | Kind::Switch)) => self.names.hostlist(kind, text),
            Some(kind) => self.names.list(kind, text),
            None if is_job_list(text) => text.into(),
            None => WITHHELD.into(),
        };
        line.revalue(what, &name(glued));
        rest.iter()
            .for_each(|word| line.replace(word, &name(&word.text)));
    }

    fn update(&mut self, words: &[&Word], line: &mut Rewrite) {
        // `scontrol` takes `key value` as it does `key=value`.
        let (mut pairs, mut rest) = (Vec::new(), words.iter().peekable());
        while let Some(&word) = rest.next() {
            match rest.next_if(|next| !word.text.contains('=') && !next.text.contains('=')) {
                Some(value) => pairs.push((
                    Word {
                        text: format!("{}={}", word.text, value.text),
                        ..*word
                    },
                    true,
                )),
                None => pairs.push((word.clone(), false)),
            }
        }
        let has_key =
            |word: &Word, key| abbreviates(word.text.split('=').next().unwrap_or_default(), key, 3);
        let scopes = [
            ("JobId", "scontrol update job"),
            ("JobName", "scontrol update job"),
            ("ReservationName", "scontrol reservation"),
            ("NodeName", "scontrol update node"),
        ];
        let scope = scopes
            .into_iter()
            .find(|(key, _)| pairs.iter().any(|(word, _)| has_key(word, key)));
        let catalog = self.catalog;
        let scope = catalog.scope(scope.map_or("PartitionName", |(_, scope)| scope));
        for (word, is_joined) in &pairs {
            let before = line.kept.len();
            if scope.name == "PartitionName" && has_key(word, "PartitionName") {
                let name = word.pair().unwrap_or_default().value;
                line.revalue(word, &self.names.of(Kind::Partition, &name));
            } else {
                self.pair(scope, word, line);
            }
            if let Some(kept) = line
                .kept
                .get_mut(before)
                .filter(|kept| *is_joined && !kept.contains('='))
            {
                *kept = quote(&word.text);
            }
        }
    }

    fn sacctmgr(&mut self, words: &[Word], line: &mut Rewrite) {
        let words = self.after_flags("sacctmgr", words, line);
        let mut words = words.into_iter();
        let Some(word) = words.next() else {
            return;
        };
        let verb = SACCTMGR_VERBS
            .into_iter()
            .find(|verb| abbreviates(&word.text, verb, 3));
        self.keep_if(verb.is_some(), word, line);
        let Some(word) = words.next().filter(|_| verb.is_some()) else {
            return;
        };
        let kind = entity(&ENTITIES, &word.text);
        self.keep_if(kind.is_some(), word, line);
        let Some(kind) = kind else {
            return;
        };
        let catalog = self.catalog;
        let scope = catalog.scope(if kind == Some(Kind::Qos) {
            "sacctmgr qos"
        } else {
            "sacctmgr association"
        });
        let shows = matches!(verb, Some("show" | "list"));
        for word in words {
            let (key, value) = word.text.split_once('=').unwrap_or(("Name", &word.text));
            let value = value.trim_matches(['\'', '"']);
            let is_keyword = is_any(&word.text, &["set", "where"])
                || (shows
                    && (abbreviates(key, "Format", 1)
                        || abbreviates(&word.text, "withassoc", 5)
                        || is_any(&word.text, &["tree"])));
            let entry = scope.abbreviated(key.trim_end_matches(['+', '-']));
            let kept = match entry {
                _ if is_keyword => Some(value.into()),
                // The cluster's name has no bearing on anything.
                Some(entry) if entry.name == "Name" => {
                    Some(kind.map_or(WITHHELD.into(), |kind| self.names.list(kind, value)))
                }
                Some(entry) => (self.value(scope, entry, value))
                    .or_else(|| self.if_refused("sacctmgr add account a", entry, value)),
                None => {
                    self.pair(scope, word, line);
                    continue;
                }
            };
            match kept {
                Some(kept) if kept == value => line.keep(word),
                Some(kept) if word.text.contains('=') => line.revalue(word, &kept),
                Some(kept) => line.replace(word, &kept),
                None => {}
            }
        }
    }

    fn expect(&mut self, words: &[Word], line: &mut Rewrite) {
        let catalog = self.catalog;
        let scope = catalog.scope("expect");
        for (place, word) in words.iter().enumerate() {
            let Some((key, value)) = word.text.split_once('=') else {
                match JobLabel::parse(&word.text) {
                    None if place == 0 => line.replace(word, &self.names.of(Kind::Job, &word.text)),
                    label => self.keep_if(label.is_some(), word, line),
                }
                continue;
            };
            match scope
                .abbreviated(key.trim_end_matches(['!', '<', '>']))
                .map(|entry| entry.name)
            {
                Some("Error") => line.revalue(word, &self.names.prose(value)),
                Some("Reason") => line.revalue(word, &self.names.job_reason(value)),
                Some(name) => line.revalue(word, &self.names.value(name, value)),
                None => self.pair(scope, word, line),
            }
        }
    }
}
