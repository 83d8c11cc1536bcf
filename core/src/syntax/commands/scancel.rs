//! `scancel`, and the ways in which commands name jobs.

use alloc::format;
use alloc::vec::Vec;

use super::words::Word;
use super::{ClientRefusal, CommandReader, getopt};
use crate::model::command::{Cancellation, CommandOption, JobTarget};
use crate::model::ids::{JobId, JobLabel, UserId};
use crate::model::span::Span;
use crate::syntax::limits;
use crate::syntax::reader::Field;
use crate::syntax::values::{Parsed, choice, expected, indexes, is_any, outside_brackets};

/// `3,4_2,5_[1-3]`.
pub fn targets(list: &str) -> Option<Vec<JobTarget>> {
    let mut room = limits::JOBS;
    let target = |item: &str| match item.split_once("_[") {
        Some((array, tasks)) => {
            let tasks = indexes(tasks, 4_000_001).ok()?;
            room = room.checked_sub(tasks.len())?;
            Some(JobTarget::Tasks(JobId(array.parse().ok()?), tasks))
        }
        None => JobLabel::parse(item.trim_end_matches("_*")).map(JobTarget::Label),
    };
    let found: Vec<JobTarget> = outside_brackets(list).map(target).collect::<Option<_>>()?;
    (!found.is_empty()).then_some(found)
}

impl CommandReader<'_, '_> {
    pub(super) fn scancel(
        &mut self,
        span: Span,
        user: UserId,
        mut words: &[Word],
    ) -> Result<Cancellation, ClientRefusal> {
        let (mut cancellation, mut filtered) = (Cancellation::default(), false);
        while !words.is_empty() {
            let options;
            (options, words) = getopt::options(self.reader.catalog.scope("scancel"), words)?;
            for (entry, pair) in options {
                let field = self.reader.list(entry, pair);
                let outcome = self.filter(&field, user, &mut cancellation);
                filtered |= outcome.map_err(|fault| {
                    ClientRefusal::new(field.span, format!("scancel: error: {fault}"))
                })?;
            }
            if let Some(word) = words.split_off_first() {
                let invalid = || {
                    ClientRefusal::new(
                        word.span,
                        format!("scancel: error: Invalid job id {}", word.text),
                    )
                };
                cancellation
                    .jobs
                    .extend(targets(&word.text).ok_or_else(invalid)?);
            }
        }
        if !filtered && cancellation.jobs.is_empty() {
            return Err(ClientRefusal::new(
                span,
                "scancel: error: No job identification provided",
            ));
        }
        Ok(cancellation)
    }

    /// Whether the option narrows down the jobs.
    fn filter(
        &mut self,
        field: &Field,
        user: UserId,
        cancellation: &mut Cancellation,
    ) -> Parsed<bool> {
        let Some(option) = CommandOption::named(field.name) else {
            return Ok(false);
        };
        let text = Some(field.value.clone());
        match option {
            CommandOption::Me => cancellation.user = Some(user),
            CommandOption::User => cancellation.user = Some(self.reader.user(&field.value)),
            CommandOption::Account => cancellation.account = text,
            CommandOption::Name => cancellation.name = text,
            CommandOption::Partition => cancellation.partition = text,
            CommandOption::Qos => cancellation.qos = text,
            CommandOption::Reservation => cancellation.reservation = text,
            CommandOption::Nodelist => {
                cancellation.nodes = Some(self.reader.known_nodes(self.config, field))
            }
            CommandOption::State => {
                let [waits, runs, paused] = ["PENDING", "RUNNING", "SUSPENDED"];
                let states = [
                    (waits, waits),
                    ("PD", waits),
                    (runs, runs),
                    ("R", runs),
                    (paused, paused),
                    ("S", paused),
                ];
                cancellation.state = Some(choice(&field.value, &states)?);
            }
            CommandOption::Signal if !is_any(&field.value, &["9", "KILL", "SIGKILL"]) => {
                return expected("KILL, the only signal that is modelled", &field.value);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
