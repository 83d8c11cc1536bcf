//! `recorded JobId=7 StartTime=…`: what really became of the job that is submitted next.

use alloc::format;
use alloc::rc::Rc;

use super::words::Word;
use super::{ClientRefusal, CommandReader};
use crate::model::arrange::Arrange;
use crate::model::command::{JobBody, RecordedJob};
use crate::model::ids::JobLabel;
use crate::model::span::Span;
use crate::syntax::values::{duration, expected, number};
use crate::syntax::when::instant;

/// Slurm keeps the higher ids for federations and for its own marks.
const IDS: core::ops::Range<u32> = 1..0xf000_0000;

impl CommandReader<'_, '_> {
    pub(super) fn recorded(&mut self, span: Span, arguments: &[Word]) -> Result<(), ClientRefusal> {
        let (mut job, mut body) = (RecordedJob::default(), JobBody::default());
        for word in arguments {
            let pair = word
                .pair()
                .ok_or_else(|| ClientRefusal::new(word.span, "recorded: expected `Key=value`"))?;
            let field = self.abbreviated("recorded", pair, |written| {
                format!("recorded: unknown field {written}")
            })?;
            let value = field.value.as_str();
            let outcome = match (field.name, JobLabel::parse(value)) {
                ("JobId", Some(JobLabel::Plain(id))) if IDS.contains(&id.0) => {
                    job.id = id;
                    Ok(())
                }
                ("JobId", Some(JobLabel::ArrayTask(id, task))) if IDS.contains(&id.0) => {
                    (job.id, job.task) = (id, Some(task));
                    Ok(())
                }
                ("JobId", _) => expected("an id such as 7 or 7_2", value),
                ("SubmitTime", _) => instant(value).map(|time| job.submitted = Some(time)),
                ("StartTime", _) => instant(value).map(|time| job.start = Some(time)),
                ("RunTime", _) => duration(value).map(|time| body.run_time = Some(time)),
                _ => number(value).map(|status: u8| body.exit_code = status.into()),
            };
            outcome
                .map_err(|fault| ClientRefusal::new(field.span, format!("recorded: {fault}")))?;
        }
        if job.id.0 == 0 {
            return Err(ClientRefusal::new(span, "recorded: needs `JobId=`"));
        }
        // The submission of the lines above has been taken out.
        let is_sibling = |last: &RecordedJob| last.id == job.id && job.task.is_some();
        if !self.recorded.last().is_none_or(is_sibling) {
            self.recorded.clear();
        }
        job.body = (body != JobBody::default()).then_some(body);
        self.recorded.push(job);
        Ok(())
    }

    /// The lines since the last submission, by task.
    pub(super) fn take_recorded(&mut self) -> Option<Rc<[RecordedJob]>> {
        let mut lines = core::mem::take(&mut self.recorded);
        lines.arrange_by_key(|line| line.task);
        (!lines.is_empty()).then(|| lines.into())
    }
}
