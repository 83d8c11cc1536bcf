//! Replaces the names of users, accounts, hosts and jobs, and drops all that has no bearing on
//! scheduling, such as paths, addresses and comments. The schedule stays the same, and so does the
//! number of every line.

mod names;

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use crate::model::assumption::{About, Assumption, Extent};
use crate::model::scenario::Standing;
use crate::syntax::catalog::{Argument, Catalog, abbreviates};
use crate::syntax::commands::words::{self, Dialect, Word, quote};
use crate::syntax::commands::{getopt, prompt_and_words, script};
use crate::syntax::conf::records;
use crate::syntax::reader::Pair;
use crate::syntax::source::{self, KNOWN_SECTIONS, Line, Sections, Statement, file_name, trim};
use crate::syntax::values::is_any;
use crate::syntax::{assumption, limits};

use self::names::{Kind, Names, WITHHELD};

/// Text that no scenario can be made of gives an empty one, as its names can't be told.
pub fn rename(text: &str) -> String {
    if limits::check_size(text).is_err() {
        return String::new();
    }
    let sections = Sections::of(text);
    if !sections.lines("paste").is_empty() || !super::is_scenario(text) {
        // A paste holds names anywhere, so it is first made into an ordinary scenario.
        return super::import(&[("", text)])
            .map(|imported| rename(&imported.scenario))
            .unwrap_or_default();
    }
    let (catalog, scenario) = (Catalog::load(), crate::syntax::parse(text));
    let mut renamer = Renamer {
        catalog: &catalog,
        sections: &sections,
        names: Names::new(
            &scenario,
            sections.lines("commands").iter().any(is_workload),
        ),
    };
    // The first round only collects the names, as their replacements must sort as they do.
    renamer.rewrite(text);
    renamer.names.assign();
    renamer.rewrite(text)
}

fn is_workload(line: &Line) -> bool {
    trim(line.text)
        .split(source::is_blank)
        .next()
        .is_some_and(|word| is_any(word, &["workload"]))
}

struct Renamer<'a> {
    catalog: &'a Catalog,

    sections: &'a Sections<'a>,
    names: Names,
}

impl Renamer<'_> {
    fn rewrite(&mut self, text: &str) -> String {
        let mut lines = vec![String::new(); text.lines().count()];
        let mut put = |line: Line, text: String| lines[line.number as usize - 1] = text;
        for line in source::lines(text) {
            if let Some(name) = source::header(line.text) {
                put(line, format!("-- {} --", self.file(name)));
            }
        }
        for &line in self.sections.lines("playground") {
            if let Some(assumed) = assumption::read(line.text) {
                put(line, self.assumption(assumed));
            }
        }
        for name in self.sections.names() {
            let section = self.sections.lines(name);
            if section
                .first()
                .is_some_and(|first| trim(first.text).starts_with("#!"))
            {
                self.script(section, &mut put);
                continue;
            }
            let has_commands = matches!(name, "commands" | "state");
            let content = if has_commands {
                words::without_comment
            } else {
                records::without_comment
            };
            for statement in source::statements(section, content) {
                let is_record = trim(&statement.text)
                    .split(source::is_blank)
                    .next()
                    .is_some_and(|word| word.contains('='));
                let text = if has_commands && !is_record {
                    self.command(&statement)
                } else {
                    self.record(name, &statement)
                };
                put(statement.first_line(), text);
            }
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }

    fn assumption(&mut self, mut assumed: Assumption) -> String {
        assumed.text = without_quotations(&assumed.text);
        let (Extent::Only(names) | Extent::Except(names)) = &mut assumed.extent;
        let renamed = names.iter().map(|name| match assumed.fact.about() {
            About::Nodes => self.names.value("NodeName", name),
            About::Partitions => self.names.label(name),
            About::Jobs | About::Cluster => name.clone(),
        });
        *names = renamed.collect();
        assumption::write(&assumed)
    }

    /// A script's name is also its jobs' name.
    fn file(&mut self, path: &str) -> String {
        if KNOWN_SECTIONS.contains(&path) {
            path.into()
        } else {
            self.names.of(Kind::Job, file_name(path))
        }
    }

    fn record(&mut self, section: &str, statement: &Statement) -> String {
        if let Some(path) = records::included(&statement.text) {
            return format!("Include {}", self.file(path));
        }
        let pairs = records::pairs(statement).0;
        let head = pairs
            .first()
            .and_then(|pair| self.catalog.scope("slurm.conf").named(&pair.key));
        let scopes = [
            Some(section),
            head.map(|head| head.name),
            Some("slurm.conf"),
            Some("gres.conf"),
            Some("topology.conf"),
        ];
        let mut kept = Vec::new();
        for Pair { key, value, .. } in &pairs {
            let entry = scopes
                .iter()
                .flatten()
                .find_map(|scope| self.catalog.find(scope)?.named(key));
            let value = match entry.map(|entry| (entry.name, entry.standing)) {
                None | Some((_, Standing::Irrelevant)) => continue,
                Some(("Reason", _)) if is_any(&pairs[0].key, &["JobId"]) => {
                    self.names.job_reason(value)
                }
                Some((name, Standing::NotModelled))
                    if value.starts_with('/')
                        || name.ends_with("Parameters")
                        || name.ends_with("Program") =>
                {
                    WITHHELD.into()
                }
                Some((name, _)) => self.names.value(name, value),
            };
            kept.push(if value.contains(source::is_blank) {
                format!("{key}=\"{value}\"")
            } else {
                format!("{key}={value}")
            });
        }
        kept.join(" ")
    }

    fn script(&mut self, lines: &[Line], put: &mut impl FnMut(Line, String)) {
        let (head, tail) = script::head_and_tail(lines);
        for &line in head {
            let words = script::directive(line.text).and_then(|start| {
                words::split(&Statement::single(line), start, Dialect::Directive).ok()
            });
            let options = words
                .map(|words| self.options("sbatch", &words))
                .filter(|options| !options.is_empty());
            put(
                line,
                options
                    .map(|options| format!("#SBATCH {}", options.join(" ")))
                    .unwrap_or_default(),
            );
        }
        put(lines[0], "#!/bin/sh".into());
        let body = plain_body(lines.iter().map(|line| line.text));
        if let Some(last) = tail.first().or(head
            .iter()
            .skip(1)
            .rfind(|line| script::directive(line.text).is_none()))
        {
            put(
                *last,
                if tail.is_empty() {
                    format!("# {body}")
                } else {
                    body
                },
            );
        }
    }

    fn command(&mut self, statement: &Statement) -> String {
        let Ok((user, words)) = prompt_and_words(statement) else {
            return String::new();
        };
        let Some((program, arguments)) = words.split_first() else {
            return String::new();
        };
        let mut kept = Vec::from_iter(user.map(|name| self.names.of(Kind::User, &name) + "$"));
        kept.push(program.text.to_ascii_lowercase());
        match program.text.to_ascii_lowercase().as_str() {
            name @ ("sbatch" | "scancel" | "squeue" | "sinfo" | "sprio" | "sshare" | "sacct") => {
                kept.extend(self.options(name, arguments))
            }
            "sacctmgr" => kept.extend(self.account_arguments(arguments)),
            name if self.catalog.scope("commands").named(name).is_none() => return String::new(),
            "scontrol" => {
                let verb = arguments
                    .iter()
                    .position(|word| !word.text.starts_with('-'));
                let (own, rest) = arguments.split_at(verb.map_or(arguments.len(), |at| at + 1));
                kept.extend(own.iter().map(|word| quote(&word.text)));
                kept.extend(self.arguments(rest));
            }
            _ => kept.extend(self.arguments(arguments)),
        }
        kept.join(" ")
    }

    fn options(&mut self, program: &str, mut words: &[Word]) -> Vec<String> {
        let mut kept = Vec::new();
        while let Some(scope) = self.catalog.find(program).filter(|_| !words.is_empty()) {
            let Ok((options, rest)) = getopt::options(scope, words) else {
                // It is refused whatever it says.
                return vec!["--withheld".into()];
            };
            for (entry, Pair { value, .. }) in options
                .into_iter()
                .filter(|(entry, _)| entry.standing != Standing::Irrelevant)
            {
                let value = if entry.name == "--wrap" {
                    plain_body([value.as_str()].into_iter())
                } else if (program, entry.name) == ("sinfo", "--nodes") {
                    self.names.value("Nodes", &value)
                } else {
                    self.names.value(entry.name, &value)
                };
                let bare = value.is_empty() && entry.argument != Argument::Required;
                kept.push(if bare {
                    entry.name.into()
                } else {
                    format!("{}={}", entry.name, quote(&value))
                });
            }
            words = rest;
            match words.split_off_first().map(|word| word.text.as_str()) {
                Some(word) if program != "sbatch" || is_any(word, &[":", "hetjob", "packjob"]) => {
                    kept.push(quote(word))
                }
                Some(path) => return [kept, vec![self.file(path)]].concat(),
                None => {}
            }
        }
        kept
    }

    /// The words of `scontrol`, of reports and of `expect`.
    fn arguments(&mut self, words: &[Word]) -> Vec<String> {
        let names = |key: &str| {
            words
                .iter()
                .any(|word| abbreviates(word.text.split('=').next().unwrap_or_default(), key, 3))
        };
        let scope = [
            ("JobId", "scontrol update job"),
            ("JobName", "scontrol update job"),
            ("ReservationName", "scontrol reservation"),
            ("NodeName", "scontrol update node"),
            ("PartitionName", "PartitionName"),
        ];
        let scope = scope
            .into_iter()
            .find(|(key, _)| names(key))
            .map(|(_, scope)| self.catalog.scope(scope));
        let argument = |word: &Word| {
            let Some(pair) = word.pair() else {
                return Some(quote(&self.names.known(&word.text)));
            };
            let value = match scope.and_then(|scope| scope.abbreviated(&pair.key)) {
                Some(entry) if entry.standing == Standing::Irrelevant => return None,
                Some(entry) if entry.name == "Switches" => pair.value.clone(),
                Some(entry) if entry.name == "Name" => self.names.of(Kind::Job, &pair.value),
                Some(entry) => self.names.value(entry.name, &pair.value),

                None => self.names.known(&pair.value),
            };
            Some(format!(
                "{}={}",
                quote(&word.text[..word.text.len() - pair.value.len() - 1]),
                quote(&value)
            ))
        };
        words.iter().filter_map(argument).collect()
    }

    fn account_arguments(&mut self, words: &[Word]) -> Vec<String> {
        let mut words = words.iter().filter(|word| !word.text.starts_with('-'));
        let mut kept: Vec<String> = words
            .by_ref()
            .take(2)
            .map(|word| quote(&word.text))
            .collect();
        let entity = kept
            .get(1)
            .and_then(|word| word.chars().next())
            .map(|letter| letter.to_ascii_lowercase());
        let scope = self.catalog.scope(if entity == Some('q') {
            "sacctmgr qos"
        } else {
            "sacctmgr association"
        });
        let own_names = match entity {
            Some('u') => "User",
            Some('a') => "Account",
            Some('q') => "QOS",
            // The cluster's name has no bearing on anything.
            _ => "NewName",
        };
        for word in words {
            match word.pair().map(|pair| (scope.abbreviated(&pair.key), pair)) {
                None if is_any(&word.text, &["set", "where", "withassoc", "tree"]) => {
                    kept.push(quote(&word.text))
                }
                None => kept.push(quote(&self.names.value(own_names, &word.text))),
                Some((Some(entry), _)) if entry.standing == Standing::Irrelevant => {}
                Some((
                    entry,
                    Pair {
                        key, sign, value, ..
                    },
                )) => {
                    let name = entry.map_or("", |entry| {
                        if entry.name == "Name" {
                            own_names
                        } else {
                            entry.name
                        }
                    });
                    kept.push(format!(
                        "{}{}={}",
                        quote(&key),
                        String::from_iter(sign),
                        quote(&self.names.value(name, &value))
                    ));
                }
            }
        }
        kept
    }
}

/// An assumption has the names that it mentions in quotes.
fn without_quotations(note: &str) -> String {
    let outside: Vec<&str> = note.split('"').step_by(2).collect();
    outside.join("\"…\"")
}

/// A body that does what these lines do here, and says nothing else.
fn plain_body<'a>(lines: impl Iterator<Item = &'a str> + Clone) -> String {
    let body = script::body(lines);
    let sleep = body
        .run_time
        .map_or("true".into(), |time| format!("sleep {}", time.0));
    if body.exit_code == 0 {
        sleep
    } else {
        format!("{sleep}; exit {}", body.exit_code)
    }
}
