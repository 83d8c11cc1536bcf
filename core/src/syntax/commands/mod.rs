//! The lines of the `commands` section.

mod account_fields;
mod by_release;
mod conflicts;
mod expect;
pub mod foreign;
pub mod getopt;
mod job_options;
mod job_update;
pub mod pipe;
mod reboot;
mod recorded;
mod report;
mod reservation;
mod sacctmgr;
mod sbatch;
mod scancel;
mod scontrol;
pub mod script;
pub mod steps;
pub mod words;
pub mod workload;

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use self::script::Script;
use self::words::{Dialect, Word};
use super::limits;
use super::reader::{Field, Pair, Reader};
use super::source::{self, Line, Sections, Statement};
use super::values::duration;
use crate::model::command::{Action, Command, RecordedJob, Submitter};
use crate::model::config::Config;
use crate::model::diagnostic::Diagnostic;
use crate::model::expectation::Expectation;
use crate::model::ids::UserId;
use crate::model::span::Span;

/// A program turns its arguments down, and prints `text`.
#[derive(Clone, Debug)]
pub struct ClientRefusal {
    span: Span,
    text: String,
    hint: Option<String>,
}

impl ClientRefusal {
    fn new(span: Span, text: impl Into<String>) -> Self {
        Self {
            span,
            text: text.into(),
            hint: None,
        }
    }

    fn sbatch(span: Span, text: &str) -> Self {
        let lines: Vec<String> = text
            .lines()
            .map(|line| format!("sbatch: error: {line}"))
            .collect();
        Self::new(span, lines.join("\n"))
    }

    /// Slurm's words for a bad value, with ours as the hint.
    fn of_value(field: &Field, text: impl Into<String>, fault: &str) -> Self {
        Self {
            hint: Some(format!("`{}`: {fault}.", field.name)),
            ..Self::new(field.span, text)
        }
    }
}

/// A command line as its user, if a prompt names one, and its words.
pub fn prompt_and_words(
    statement: &Statement,
) -> Result<(Option<String>, Vec<Word>), ClientRefusal> {
    let mut words = words::split(statement, 0, Dialect::Shell)?;
    let prompt = words
        .first()
        .and_then(|word| word.text.strip_suffix('$'))
        .map(String::from);
    words.drain(..usize::from(prompt.is_some()));
    Ok((prompt.filter(|name| !name.is_empty()), words))
}

pub struct CommandReader<'r, 'a> {
    pub reader: &'r mut Reader<'a>,
    pub config: &'r Config,
    sections: &'r Sections<'r>,
    scripts: BTreeMap<&'r str, Result<Rc<Script>, ClientRefusal>>,
    jobs: usize,
    expectations: Vec<Expectation>,
    /// The lines that the `workload` line just read stands for.
    generated: Vec<String>,
    /// The `recorded` lines that wait for their submission.
    recorded: Vec<RecordedJob>,
}

impl<'r, 'a> CommandReader<'r, 'a> {
    pub fn new(reader: &'r mut Reader<'a>, config: &'r Config, sections: &'r Sections<'r>) -> Self {
        Self {
            reader,
            config,
            sections,
            scripts: BTreeMap::new(),
            jobs: 0,
            expectations: Vec::new(),
            generated: Vec::new(),
            recorded: Vec::new(),
        }
    }

    /// Refuses too many jobs by the look of their lines, as reading them all would take seconds.
    pub fn count_ahead(&mut self) {
        let mut jobs = 0;
        for line in ["state", "commands"]
            .into_iter()
            .flat_map(|name| self.sections.lines(name))
        {
            let mut words = line
                .text
                .split_ascii_whitespace()
                .skip_while(|word| word.ends_with('$'));
            jobs += match words.next() {
                Some("sbatch" | "srun" | "salloc") => 1,
                Some("workload") => workload::stated_jobs(words).min(limits::JOBS + 1),
                _ => 0,
            };
            if jobs > limits::JOBS {
                return self.reader.exceed(line.whole(), limits::JOBS, "jobs");
            }
        }
    }

    pub fn read_all(mut self, lines: &[Line]) -> (Vec<Command>, Vec<Expectation>) {
        let mut commands = Vec::new();
        for statement in source::statements(lines, words::without_comment) {
            if self.reader.excess.is_some() {
                break;
            }
            commands.extend(self.read(&statement));
            let number = statement.first_line().number;
            let generated = core::mem::take(&mut self.generated);
            for text in &generated {
                let line = Line {
                    number,
                    text,
                    derived: true,
                };
                commands.extend(self.read(&Statement::single(line)));
            }
            if !generated.is_empty() {
                self.reader.workloads.insert(number, generated);
            }
        }
        (commands, self.expectations)
    }

    /// `None` for a line that asks nothing of the cluster.
    pub fn read(&mut self, statement: &Statement) -> Option<Command> {
        let span = statement.first_line().whole();
        if statement.text.len() > limits::LINE_BYTES {
            self.reader
                .exceed(span, limits::LINE_BYTES, "bytes in a line");
            return None;
        }
        let mut user = UserId::default();
        let source = pipe::source(statement);
        let outcome =
            prompt_and_words(source.as_ref().unwrap_or(statement)).and_then(|(prompt, words)| {
                user = self.reader.user(prompt.as_deref().unwrap_or("root"));
                words
                    .iter()
                    .for_each(|word| word.check_typography(self.reader));
                let action = self.action(span, user, &words)?;
                self.pipe(statement, &words, action)
            });
        let action = outcome.unwrap_or_else(|ClientRefusal { span, text, hint }| {
            let lines: Vec<&str> = text
                .lines()
                .filter(|line| !line.starts_with("Try \""))
                .collect();
            let message = lines.join(" ").replace(" sbatch: error:", "");
            self.reader.report(Diagnostic {
                hint,
                ..Diagnostic::error(span, message.trim())
            });
            Some(Action::Refused(text))
        });
        Some(Command {
            span,
            user,
            action: action?,
        })
    }

    fn action(
        &mut self,
        span: Span,
        user: UserId,
        words: &[Word],
    ) -> Result<Option<Action>, ClientRefusal> {
        let Some((program, arguments)) = words.split_first() else {
            return Ok(None);
        };
        let time = |word: &Word| {
            duration(&word.text).map_err(|fault| {
                ClientRefusal::new(word.span, format!("{}: {fault}", program.text))
            })
        };
        Ok(Some(
            match (program.text.to_ascii_lowercase().as_str(), arguments) {
                (name @ ("sbatch" | "srun" | "salloc"), _) => {
                    let program = match name {
                        "srun" => Submitter::Srun,
                        "salloc" => Submitter::Salloc,
                        _ => Submitter::Sbatch,
                    };
                    return Ok(self
                        .submission(program, span, arguments)?
                        .map(|job| Action::Submit(Rc::new(job))));
                }
                ("scancel", _) => Action::Cancel(Rc::new(self.scancel(span, user, arguments)?)),
                ("scontrol", _) => self.scontrol(span, words)?,
                ("sacctmgr", _) => return self.sacctmgr(span, words),
                ("squeue" | "sinfo" | "sprio" | "sshare" | "sacct", _) => self.report(words)?,
                ("schedule", []) => Action::Schedule,
                ("backfill", []) => Action::Backfill,
                ("advance", [by]) => Action::Advance(time(by)?),
                ("run", [] | [_]) => Action::Run(arguments.first().map(time).transpose()?),
                ("workload", _) => {
                    self.generated = self.workload(span, arguments)?;
                    return Ok(None);
                }
                ("recorded", _) => return self.recorded(span, arguments).map(|()| None),
                ("expect", _) => {
                    let expectation = self.expect(span, arguments)?;
                    self.expectations.push(expectation);
                    return Ok(None);
                }
                (name @ ("schedule" | "backfill"), _) => {
                    return Err(ClientRefusal::new(
                        span,
                        format!("{name}: takes no argument"),
                    ));
                }
                (name @ ("advance" | "run"), _) => {
                    return Err(ClientRefusal::new(
                        span,
                        format!("{name}: takes one duration, such as 90 (minutes) or 1:30:00"),
                    ));
                }
                _ => return Err(self.unknown(program)),
            },
        ))
    }

    fn unknown(&self, program: &Word) -> ClientRefusal {
        let nearest = self.reader.catalog.scope("commands").nearest(&program.text);
        let hint = match program.text.as_str() {
            "watch" => {
                Some("Leave out `watch`. Time passes here only with `run` or `advance`.".into())
            }
            _ => nearest.map(|name| format!("Did you mean `{name}`?")),
        };
        ClientRefusal {
            hint,
            ..ClientRefusal::new(program.span, format!("{}: command not found", program.text))
        }
    }

    fn count_jobs(&mut self, count: usize, span: Span) {
        self.jobs = self.jobs.saturating_add(count);
        if self.jobs > limits::JOBS {
            self.reader.exceed(span, limits::JOBS, "jobs");
        }
    }

    /// The pair as a field of `scope`, whose keys may be cut short. `refuse` words the refusal of
    /// an unknown one.
    fn abbreviated(
        &mut self,
        scope: &'static str,
        pair: Pair,
        refuse: fn(&str) -> String,
    ) -> Result<Field, ClientRefusal> {
        let scope = self.reader.catalog.scope(scope);
        match scope.abbreviated(&pair.key) {
            Some(entry) => Ok(self.reader.list(entry, pair)),
            None => Err(ClientRefusal {
                hint: scope
                    .nearest(&pair.key)
                    .map(|name| format!("Did you mean `{name}`?")),
                ..ClientRefusal::new(pair.span, refuse(&pair.written()))
            }),
        }
    }
}

/// The words from the first that isn't an option of the program itself.
fn after_flags(words: &[Word]) -> Vec<&Word> {
    let is_flag =
        |word: &&Word| word.text.starts_with('-') && !word.text.contains('=') && word.text != "-1";
    words.iter().skip(1).filter(|word| !is_flag(word)).collect()
}
