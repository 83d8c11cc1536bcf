//! `expect` lines, which state an outcome.

use alloc::format;

use super::words::Word;
use super::{CommandReader, Refusal};
use crate::model::ids::JobLabel;
use crate::model::scenario::Expectation;
use crate::model::span::Span;
use crate::model::time::Instant;
use crate::syntax::reader::Field;
use crate::syntax::values::{Parsed, duration, expected};
use crate::syntax::when::instant;

impl CommandReader<'_, '_> {
    pub(super) fn expect(
        &mut self,
        span: Span,
        arguments: &[Word],
    ) -> Result<Expectation, Refusal> {
        let job = arguments
            .first()
            .and_then(|word| JobLabel::parse(&word.text));
        let claims = &arguments[usize::from(job.is_some())..];
        let usage = |span| {
            Refusal::new(
                span,
                "expect: write `expect JOB Key=value…`, or `expect Error=text` after a refused command",
            )
        };
        let mut expectation = Expectation {
            span,
            job,
            ..Expectation::default()
        };
        for word in claims {
            let pair = word.pair().ok_or_else(|| usage(word.span))?;
            let field = self.abbreviated("expect", pair, |claim| {
                format!("expect: unknown claim {claim}")
            })?;
            if (field.name == "Error") == job.is_some() {
                return Err(usage(word.span));
            }
            let outcome = self.claim(&field, &mut expectation);
            outcome.map_err(|fault| Refusal::new(field.span, format!("expect: {fault}")))?;
        }
        if claims.is_empty() {
            Err(usage(span))
        } else {
            Ok(expectation)
        }
    }

    fn claim(&mut self, field: &Field, expectation: &mut Expectation) -> Parsed<()> {
        let value = &field.value;
        match field.name {
            "State" => expectation.state = Some(value.to_ascii_uppercase()),
            "Reason" => expectation.reason = Some(value.clone()),
            "Partition" => expectation.partition = Some(value.clone()),
            "Start" => {
                let from_the_start = duration(value).map(|time| Instant::default() + time);
                expectation.start = Some(from_the_start.or_else(|_| instant(value))?);
            }
            "Nodes" => {
                let (nodes, unknown) = self.reader.nodes(self.config, value, field.span)?;
                if let Some(name) = unknown.first() {
                    return expected("the name of a node", name);
                }
                expectation.nodes = Some(nodes);
            }
            _ => expectation.error = Some(value.clone()),
        }
        Ok(())
    }
}
