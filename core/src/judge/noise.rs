//! A schedule is chaotic. Its noise is what shifting the submissions by seconds does to it.

use crate::model::command::Action;
use crate::model::scenario::Scenario;
use crate::model::time::Duration;
use crate::syntax::commands::workload::Random;

/// With the run itself, five. Two runs that differ only by chance lie further apart than their range
/// about one time in six.
pub const SHIFTED_REPLAYS: u64 = 4;
/// One interval of backfill, by default.
const LONGEST_SHIFT: u32 = 30;

/// The scenario with each moment of submission some seconds later, and each job that runs at its
/// start begun some seconds earlier. `None` if it has neither.
pub fn shifted(scenario: &Scenario, seed: u64) -> Option<Scenario> {
    let (mut copy, mut random) = (scenario.clone(), Random(seed));
    let mut draw = || i64::from(random.below(LONGEST_SHIFT + 1));
    let is_submission = |action: &Action| matches!(action, Action::Submit(_));
    let last = copy
        .commands
        .iter()
        .rposition(|command| is_submission(&command.action));
    let (mut delay, mut is_shifted) = (0, false);
    for command in &mut copy.commands[..last.unwrap_or(0)] {
        if let Action::Run(Some(gap)) = &mut command.action {
            // The submissions keep their order.
            let change = (draw() - delay).max(-gap.0);
            (gap.0, delay, is_shifted) = (gap.0 + change, delay + change, true);
        }
    }
    let is_played_on =
        (copy.commands.iter()).any(|command| matches!(command.action, Action::Run(_)));
    for job in &mut copy.start.jobs {
        if is_played_on && !job.holdings.is_empty() {
            let by = Duration(draw());
            (job.start, job.end) = (job.start.map(|at| at - by), job.end.map(|at| at - by));
            is_shifted = true;
        }
    }
    is_shifted.then_some(copy)
}
