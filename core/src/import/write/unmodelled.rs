//! Reports the fields of the output that say something and are not modelled.

use alloc::format;

use super::Writer;
use crate::import::evidence::{Evidence, Records};
use crate::import::scan::job_state;
use crate::model::assumption::Fact;
use crate::model::scenario::Standing;
use crate::syntax::catalog::output;
use crate::syntax::values::brief;

impl Writer<'_> {
    pub(super) fn unmodelled(&mut self, evidence: &Evidence) {
        for row in output::rows().filter(|row| row.standing == Standing::NotModelled) {
            let (records, fact): (&Records, _) = match row.record {
                "job" => (&evidence.jobs, Fact::JobOptions),
                "node" => (&evidence.nodes, Fact::NodeState),
                _ => (&evidence.reservations, Fact::Reservations),
            };
            for field in row.names.split(' ') {
                let is_usual = |value: &str| {
                    row.usual
                        .split(' ')
                        .any(|usual| usual.eq_ignore_ascii_case(value))
                };
                let mut telling = records.iter().filter(|(_, record)| {
                    let has_ended = record.get("JobState").is_some_and(|state| {
                        !matches!(job_state(state), Some("PENDING" | "RUNNING" | "SUSPENDED"))
                    });
                    record.get(field).is_some_and(|value| !is_usual(value)) && !has_ended
                });
                let Some(first @ (name, record)) = telling.next() else {
                    continue;
                };
                let others = match telling.clone().count() {
                    0 => "".into(),
                    count => format!(" and of {count} more"),
                };
                let text = format!(
                    "`{field}={}` of {} {}{others} is not modelled and plays no part. {}",
                    brief(record.text(field)),
                    row.record,
                    brief(name),
                    row.help
                );
                for (name, record) in [first].into_iter().chain(telling) {
                    self.assume_of(fact, record.get("JobId").unwrap_or(name), &text, None);
                }
            }
        }
    }
}
