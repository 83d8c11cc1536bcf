//! `expect` lines, which state an outcome.

use alloc::format;
use alloc::string::String;

use super::words::Word;
use super::{ClientRefusal, CommandReader};
use crate::model::expectation::{About, Comparator, Expectation, ExpectedValue, Jobs, Value};
use crate::model::ids::JobLabel;
use crate::model::span::Span;
use crate::model::time::Instant;
use crate::syntax::reader::Field;
use crate::syntax::values::{Parsed, duration, expected, memory, number, time_limit};
use crate::syntax::when::instant;

const USAGE: &str =
    "expect: write `expect JOB Key=value…`, or `expect Error=text` after a refused command";

impl CommandReader<'_, '_> {
    pub(super) fn expect(
        &mut self,
        span: Span,
        arguments: &[Word],
    ) -> Result<Expectation, ClientRefusal> {
        let about = match arguments {
            [only] => match self.claim(only)? {
                ExpectedValue {
                    key: "Error",
                    relation: Comparator::Is,
                    value: Value::Word(text),
                } => About::Refusal(text),
                _ => return Err(ClientRefusal::new(span, USAGE)),
            },
            [job, claims @ ..] if job.pair().is_none() => {
                let jobs = JobLabel::parse(&job.text)
                    .map_or_else(|| Jobs::Named(job.text.clone()), Jobs::Labelled);
                let about_a_job = |word: &Word| match self.claim(word)? {
                    ExpectedValue { key: "Error", .. } => Err(ClientRefusal::new(word.span, USAGE)),
                    claim => Ok(claim),
                };
                About::Jobs(
                    jobs,
                    claims.iter().map(about_a_job).collect::<Result<_, _>>()?,
                )
            }
            _ => return Err(ClientRefusal::new(span, USAGE)),
        };
        Ok(Expectation { span, about })
    }

    fn claim(&mut self, word: &Word) -> Result<ExpectedValue, ClientRefusal> {
        let mut pair = word
            .pair()
            .ok_or_else(|| ClientRefusal::new(word.span, USAGE))?;
        let relation = match pair.key.chars().next_back() {
            Some('!') => Comparator::IsNot,
            Some('<') => Comparator::AtMost,
            Some('>') => Comparator::AtLeast,
            _ => Comparator::Is,
        };
        pair.key
            .truncate(pair.key.len() - usize::from(relation != Comparator::Is));
        let field = self.abbreviated("expect", pair, |claim| {
            format!("expect: unknown claim {claim}")
        })?;
        let refuse = |fault: String| ClientRefusal::new(field.span, format!("expect: {fault}"));
        let value = self.claimed_value(&field).map_err(refuse)?;
        if matches!(
            (&value, relation),
            (Value::Word(_), Comparator::AtMost | Comparator::AtLeast)
        ) {
            return Err(refuse(format!("{} takes = or !=", field.name)));
        }
        Ok(ExpectedValue {
            key: field.name,
            relation,
            value,
        })
    }

    fn claimed_value(&mut self, field: &Field) -> Parsed<Value> {
        let text = &field.value;
        Ok(match field.name {
            "Start" | "End" => {
                let from_the_start = duration(text).map(|time| Instant::default() + time);
                Value::Moment(from_the_start.or_else(|_| instant(text))?)
            }
            "TimeLimit" => Value::Limit(time_limit(text)?),
            "Memory" => Value::Count(memory(text)?),
            "NumNodes" | "NumCPUs" | "NumTasks" | "GPUs" | "Count" | "TotalTasks" | "Together"
            | "BlockedSteps" => Value::Count(number(text)?),
            "Nodes" => {
                let (nodes, unknown) = self.reader.nodes(self.config, text, field.span)?;
                if let Some(name) = unknown.first() {
                    return expected("the name of a node", name);
                }
                Value::Nodes(nodes)
            }
            _ => Value::Word(text.clone()),
        })
    }
}
