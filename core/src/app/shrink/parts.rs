//! A scenario as the parts that can be dropped one by one: entries, and the words in them.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use crate::model::arrange::Arrange;
use crate::model::assumption::{Extent, ExtentKind};
use crate::model::span::Span;
use crate::syntax::assumption;
use crate::syntax::catalog::Catalog;
use crate::syntax::commands::{getopt, words};
use crate::syntax::conf::records;
use crate::syntax::source::{self, KNOWN_SECTIONS, Line, Sections, Statement, statements};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A job that waits at the moment of the question.
    Waiting,
    OtherJob,
    Accounts,
    Command,
    Setting,
    /// The job that is asked about, the clock, and the last passes.
    Needed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// In small letters. Empty if the word can only go with its line.
    pub key: String,
    pub text: String,
}

impl Word {
    pub fn new(key: &str, text: impl Into<String>) -> Self {
        let (key, text) = (key.to_ascii_lowercase(), text.into());
        Self { key, text }
    }

    /// What stands before its value, and the value.
    pub fn halves(&self) -> (&str, &str) {
        let (head, value) = (self.text.split_once('=')).unwrap_or((&self.text, ""));
        (head, value.trim_matches([' ', '"', '\'']))
    }

    pub fn value(&self) -> &str {
        self.halves().1
    }

    pub fn set(&mut self, value: &str) {
        self.text = format!("{}={value}", self.halves().0);
    }
}

/// A line, or in the `state` section a job or reservation with the lines below it.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its first line in the whole scenario, by which it is known.
    pub origin: u32,
    pub section: Rc<str>,
    pub kind: Kind,
    pub lines: Vec<Vec<Word>>,
    /// The id that it had, if it is a job.
    pub id: Option<u32>,
    /// The lower, the likelier it matters.
    pub rank: u32,
}

impl Entry {
    pub fn words(&self) -> impl Iterator<Item = &Word> {
        self.lines.iter().flatten()
    }

    pub fn value(&self, key: &str) -> Option<&str> {
        self.words().find(|word| word.key == key).map(Word::value)
    }

    pub fn is_submission(&self) -> bool {
        self.id.is_some() && &*self.section == "commands"
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for (place, line) in self.lines.iter().enumerate() {
            text += if place > 0 && &*self.section == "state" {
                "  "
            } else {
                ""
            };
            for word in line {
                text.extend([&word.text, " "]);
            }
            text.pop();
            text.push('\n');
        }
        text
    }
}

/// By section. Comments, the title, a lesson and what sets the next job's id are left out.
pub fn entries(catalog: &Catalog, text: &str) -> Vec<Entry> {
    let sections = Sections::of(text);
    let conf = statements(sections.lines("slurm.conf"), records::without_comment);
    let included: Vec<&str> = conf
        .filter_map(|line| Some(sections.file(records::included(&line.text)?)?.0))
        .collect();
    let mut names = Vec::from_iter(sections.names());
    names.retain(|name| !crate::judge::lesson::is_its_section(name));
    names.arrange_by_key(|name| sections.lines(name).first().map(|line| line.number));
    let mut all: Vec<Entry> = Vec::new();
    for name in names {
        let (lines, section) = (sections.lines(name), Rc::<str>::from(name));
        let entry = |origin, kind, words| Entry {
            origin,
            section: section.clone(),
            kind,
            lines: [words].into(),
            id: None,
            rank: origin,
        };
        let as_it_is = |line: &Line| Vec::from([Word::new("", line.text)]);
        if name.ends_with(".lua") || name.ends_with(".yaml") {
            // Their lines mean nothing alone.
            all.extend(lines.first().map(|first| Entry {
                lines: lines.iter().map(as_it_is).collect(),
                ..entry(first.number, Kind::Setting, Vec::new())
            }));
            continue;
        } else if name == "paste" || !(KNOWN_SECTIONS.contains(&name) || included.contains(&name)) {
            let own = |line: &Line| entry(line.number, Kind::Setting, as_it_is(line));
            all.extend(lines.iter().map(own));
            continue;
        }
        all.extend(lines.iter().filter_map(|line| {
            // Without it, what was assumed of every job would pass for a fact.
            let assumed = assumption::read(line.text)?;
            let kind = match (assumed.fact.about(), assumed.extent) {
                (ExtentKind::Jobs, Extent::Except(_)) => Kind::Needed,
                _ => Kind::Setting,
            };
            Some(entry(line.number, kind, as_it_is(line)))
        }));
        let has_commands = matches!(name, "state" | "commands");
        let content = match has_commands {
            true => words::without_comment,
            false => records::without_comment,
        };
        for statement in statements(lines, content) {
            let (origin, text) = (statement.first_line().number, source::trim(&statement.text));
            let is_record =
                (text.split(source::is_blank).next()).is_some_and(|word| word.contains('='));
            let mut words = match has_commands && !is_record {
                true => command(catalog, text),
                false => record(text),
            };
            words.retain(|word| !matches!(&*word.key, "firstjobid" | "nextjobid"));
            let Some(first) = words.first() else { continue };
            let has = |wanted: &str| words.iter().take(2).any(|word| word.text == wanted);
            let is_below = name == "state"
                && (first.key == "nodes"
                    || has("sbatch")
                    || words.iter().any(|word| word.key == "coreids"));
            if let Some(above) =
                (all.last_mut()).filter(|above| is_below && above.section == section)
            {
                above.lines.push(words);
                continue;
            }
            let kind = match &*first.key {
                "now" => Kind::Needed,
                "jobid" if name == "state" => Kind::OtherJob,
                "account" | "qos" => Kind::Accounts,
                _ if has("sacctmgr") => Kind::Accounts,
                _ if name == "commands" => Kind::Command,
                _ => Kind::Setting,
            };
            all.push(entry(origin, kind, words));
        }
    }
    all
}

fn single(text: &str) -> Statement<'_> {
    Statement::single(Line {
        number: 1,
        text,
        derived: false,
    })
}

fn written(text: &str, span: Span) -> &str {
    text.get(span.start as usize..span.end as usize)
        .unwrap_or_default()
}

fn record(text: &str) -> Vec<Word> {
    match records::pairs(&single(text)) {
        (pairs, faults) if faults.is_empty() => (pairs.iter())
            .map(|pair| Word::new(&pair.key, written(text, pair.span)))
            .collect(),
        _ => [Word::new("", text)].into(),
    }
}

/// An option and its value are one word, under the option's long name.
fn command(catalog: &Catalog, text: &str) -> Vec<Word> {
    let Ok(all) = words::split(&single(text), 0, words::Dialect::Shell) else {
        return [Word::new("", text)].into();
    };
    let plain = |word: &words::Word| {
        let key = (word.text.split_once('=')).map_or("", |(key, _)| key);
        Word::new(key, written(text, word.span))
    };
    let place = usize::from(all.first().is_some_and(|first| first.text.ends_with('$')));
    let program = all.get(place).and_then(|word| {
        (["sbatch", "srun", "salloc"].into_iter()).find(|program| *program == word.text)
    });
    let read =
        program.and_then(|program| getopt::job_options(catalog, program, &all[place + 1..]).ok());
    let Some((mut options, rest)) = read else {
        return all.iter().map(plain).collect();
    };
    // Of those that share a word, as in `-Hn4`, the last has the value.
    options.reverse();
    options.dedup_by_key(|(_, pair)| pair.span.start);
    let options = options.iter().rev();
    let options = options.map(|(option, pair)| Word::new(option.name, written(text, pair.span)));
    let fixed = |word: &words::Word| Word::new("", written(text, word.span));
    (all[..=place].iter().map(fixed))
        .chain(options)
        .chain(rest.iter().map(fixed))
        .collect()
}
