//! The jobs in the order that a pass takes them, with those that run and those that have ended.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::name_nodes;
use super::selection::Selection;
use crate::app::outline::is_refused_submission;
use crate::controller::sched::{JobTurn, Pass, TurnOutcome};
use crate::controller::{Controller, EventKind};
use crate::explain::steps::{Position, Stepper, request_summary};
use crate::explain::words;
use crate::model::arrange::Arrange;
use crate::model::assumption::Fact;
use crate::model::command::Action;
use crate::model::hostlist;
use crate::model::ids::{JobId, JobLabel};
use crate::model::job::Job;
use crate::model::scenario::Scenario;
use crate::model::time::TimeLimit;
use crate::playback::{History, HistoryStep, HistoryStepKind};
use crate::view::{Focus, JobRow, PassResult, Queue, SortKey};

/// A row before it is written out, which only those in sight are.
enum Entry<'a> {
    Job(&'a Job),
    Refused(Box<JobRow>),
}

pub fn queue(
    stepper: &mut Stepper,
    position: Position,
    controller: &Controller,
    selection: &Selection,
    focus: &Focus,
) -> Queue {
    let turns = stepper.turns(position);
    let verdicts = verdicts(&turns, position.turn, controller);
    let mut lists = entries(&stepper.history, position, controller, &turns);
    let all_rows = lists.iter().map(Vec::len).sum::<usize>() as u32;
    for list in &mut lists {
        list.retain(|entry| match entry {
            Entry::Job(job) => selection.holds(job.id),
            Entry::Refused(row) => selection.holds_refused(row),
        });
        if focus.order.by != SortKey::Queue {
            list.sort_by_cached_key(|entry| sort_key(entry, focus.order.by, controller));
        }
        if focus.order.is_reversed {
            list.reverse();
        }
    }
    let chosen = super::chosen_job(controller, focus).map(|job| job.id);
    let chosen_row = lists.iter().flatten().position(|entry| match entry {
        Entry::Job(job) => Some(job.id) == chosen,
        Entry::Refused(row) => focus.job.as_ref() == Some(&row.job),
    });
    let totals = lists.each_ref().map(|list| list.len() as u32);
    let first_row = focus
        .first_row
        .min(totals.iter().sum::<u32>().saturating_sub(Queue::ROWS));
    let mut places = 0..;
    let [waiting, running, ended] = lists.map(|list| {
        let placed = list.into_iter().zip(places.by_ref());
        let shown =
            placed.filter(|(_, place)| (first_row..first_row + Queue::ROWS).contains(place));
        let written = shown.map(|(entry, _)| match entry {
            Entry::Job(job) => JobRow {
                verdict: verdicts.get(&job.id).copied(),
                ..row(stepper.history.scenario(), controller, job)
            },
            Entry::Refused(row) => *row,
        });
        written.collect()
    });
    Queue {
        waiting,
        waiting_total: totals[0],
        running,
        running_total: totals[1],
        ended,
        ended_total: totals[2],
        first_row,
        chosen_row: chosen_row.map(|row| row as u32),
        all_rows,
    }
}

/// Those that wait, that run, and that have ended.
fn entries<'a>(
    history: &History,
    position: Position,
    controller: &'a Controller,
    turns: &[JobTurn],
) -> [Vec<Entry<'a>>; 3] {
    let mut running: Vec<&Job> = controller.jobs.started().collect();
    running.arrange_by_key(|job| (core::cmp::Reverse(job.times.start), job.id));
    let played = history.beats()[..position.beat.map_or(0, |beat| beat + 1)].iter();
    let refusals: Vec<&HistoryStep> = played
        .rev()
        .filter(|beat| is_refused_submission(history, beat))
        .collect();
    let refused = refusals
        .iter()
        .map(|beat| Entry::Refused(refused_row(history, beat).into()));
    let finished = finished(controller, &refusals).into_iter().map(Entry::Job);
    let mut ended: Vec<Entry> = refused.chain(finished).collect();
    ended.arrange_by_key(|entry| {
        core::cmp::Reverse(match entry {
            Entry::Job(job) => job.times.end.map(|end| end.0),
            Entry::Refused(row) => row.end,
        })
    });
    let [waiting, running] = [in_pass_order(controller, turns), running]
        .map(|jobs| jobs.into_iter().map(Entry::Job).collect());
    [waiting, running, ended]
}

/// What a row lacks comes last.
fn sort_key(entry: &Entry, by: SortKey, controller: &Controller) -> (i64, String) {
    let number = |number: Option<i64>| (number.unwrap_or(i64::MAX), String::new());
    match (entry, by) {
        (Entry::Refused(row), SortKey::User) => (0, row.user.clone()),
        (Entry::Refused(row), SortKey::Partition) => (0, row.partition.clone()),
        (Entry::Refused(row), SortKey::Reason) => (0, row.state.clone()),
        (Entry::Refused(row), SortKey::Submitted) => number(row.end),
        (Entry::Refused(_), _) | (_, SortKey::Queue) => number(None),
        (Entry::Job(job), SortKey::Id) => number(Some(match job.label() {
            JobLabel::Plain(id) => i64::from(id.0) << 30,
            JobLabel::ArrayTask(id, part) | JobLabel::HetPart(id, part) => {
                (i64::from(id.0) << 30) + i64::from(part)
            }
        })),
        (Entry::Job(job), SortKey::User) => (0, controller.users[job.user.index()].name.clone()),
        (Entry::Job(job), SortKey::Partition) => (0, job.partition_names(&controller.config)),
        (Entry::Job(job), SortKey::Reason) if job.is_pending() => (0, job.reason_text()),
        (Entry::Job(job), SortKey::Reason) => (0, job.state_text()),
        (Entry::Job(job), SortKey::Cpus) => number(Some(job.request.min_cpus.into())),
        (Entry::Job(job), SortKey::TimeLimit) => {
            number(time_limit(controller, job).finite().map(|limit| limit.0))
        }
        (Entry::Job(job), SortKey::Submitted) => number(Some(job.times.submitted.0)),
        (Entry::Job(job), SortKey::Start) => number(job.times.start.map(|start| start.0)),
    }
}

fn time_limit(controller: &Controller, job: &Job) -> TimeLimit {
    let longest = controller.config.partition(job.partition).max_time;
    job.spec.time_limit.unwrap_or(longest)
}

/// By the pass on screen, or else by the next main pass.
fn in_pass_order<'a>(controller: &'a Controller, turns: &[JobTurn]) -> Vec<&'a Job> {
    let order: Vec<JobId> = match turns {
        [] => Pass::main(
            &mut controller.clone(),
            crate::controller::sched::QueueDepth::Whole,
        )
        .queue()
        .iter()
        .map(|entry| entry.job)
        .collect(),
        _ => turns
            .iter()
            .filter_map(|turn| controller.jobs.find(turn.label))
            .map(|job| job.id)
            .collect(),
    };
    let places: BTreeMap<JobId, usize> = order
        .into_iter()
        .enumerate()
        .rev()
        .map(|(place, id)| (id, place))
        .collect();
    let mut waiting: Vec<&Job> = controller.jobs.pending().collect();
    waiting.arrange_by_key(|job| (places.get(&job.id).copied().unwrap_or(usize::MAX), job.id));
    waiting
}

fn verdicts(
    turns: &[JobTurn],
    current: Option<usize>,
    controller: &Controller,
) -> BTreeMap<JobId, PassResult> {
    let mut verdicts = BTreeMap::new();
    for (place, turn) in turns
        .iter()
        .enumerate()
        .take(current.map_or(turns.len(), |current| current + 1))
    {
        let verdict = match turn.outcome {
            _ if Some(place) == current => PassResult::Current,
            TurnOutcome::Started(_) => PassResult::Started,
            TurnOutcome::Planned { .. } => PassResult::Planned,
            TurnOutcome::NotReached(_) => PassResult::NotReached,
            _ => PassResult::Waits,
        };
        let Some(job) = controller.jobs.find(turn.label) else {
            continue;
        };
        let known = verdicts.entry(job.id).or_insert(verdict);
        if !matches!(verdict, PassResult::Waits | PassResult::NotReached) {
            *known = verdict;
        }
    }
    verdicts
}

/// The latest first, without the records of refused submissions.
fn finished<'a>(controller: &'a Controller, refusals: &[&HistoryStep]) -> Vec<&'a Job> {
    let of_refusals: BTreeSet<usize> = refusals
        .iter()
        .flat_map(|beat| beat.events.clone())
        .collect();
    let ends = controller
        .events
        .since(0)
        .enumerate()
        .filter(|(index, event)| {
            matches!(event.kind, EventKind::Ended(_)) && !of_refusals.contains(index)
        });
    let current = ends.filter_map(|(_, event)| {
        controller
            .jobs
            .get(event.job)
            .filter(|job| job.state().is_finished() && job.times.end <= Some(event.time))
    });
    let mut jobs: Vec<&Job> = current.collect();
    jobs.reverse();
    jobs
}

fn row(scenario: &Scenario, controller: &Controller, job: &Job) -> JobRow {
    let config = &controller.config;
    let is_assumed = |fact| scenario.assumes_of_job(fact, job);
    let (partitions, nodes) = match job.allocation().filter(|_| !job.is_pending()) {
        Some(allocation) => (
            core::slice::from_ref(&job.partition),
            Some(&allocation.nodes),
        ),
        None => (
            &job.spec.partitions[..],
            job.planned_nodes().filter(|_| job.is_pending()),
        ),
    };
    let rest = job
        .array_rest()
        .filter(|tasks| tasks.len() > 1)
        .map(|tasks| hostlist::ranges(tasks.iter().map(|task| *task as usize)));
    JobRow {
        job: job.label().to_string(),
        label: rest.map_or(job.label().to_string(), |tasks| {
            format!("{}_[{tasks}]", job.id)
        }),
        name: job.spec.name.to_string(),
        user: controller.users[job.user.index()].name.clone(),
        partition: partitions
            .iter()
            .map(|id| &*config.partition(*id).name)
            .collect::<Vec<_>>()
            .join(","),
        state: job.state_text(),
        reason: job.is_pending().then(|| job.reason_text()),
        request: if is_assumed(Fact::JobSize) {
            "size not shown".into()
        } else {
            request_summary(job)
        },
        time_limit: if is_assumed(Fact::TimeLimit) {
            "limit not shown".into()
        } else {
            words::limit(time_limit(controller, job))
        },
        start: job.times.start.map(|start| start.0),
        end: job.times.end.filter(|_| !job.is_pending()).map(|end| end.0),
        nodes: nodes.map_or(String::new(), |nodes| name_nodes(config, nodes)),
        verdict: None,
    }
}

fn refused_row(history: &History, beat: &HistoryStep) -> JobRow {
    let command = history.command_of(beat);
    let line = command.span.line;
    let options = match &command.action {
        Action::Submit(submission) => submission.parts.first(),
        _ => None,
    };
    let error = match &beat.kind {
        HistoryStepKind::Applied(Err(refusal)) => refusal
            .message
            .lines()
            .last()
            .and_then(|last| last.rsplit(": ").next()),
        _ => None,
    };
    JobRow {
        job: format!("line:{line}"),
        label: format!("line {line}"),
        name: options
            .and_then(|options| options.name.clone())
            .unwrap_or_default(),
        user: history.scenario().users[command.user.index()].name.clone(),
        partition: options
            .map(|options| options.partitions.join(","))
            .unwrap_or_default(),
        state: "REFUSED".into(),
        reason: error.map(String::from),
        end: Some(beat.now.0),
        ..JobRow::default()
    }
}

#[cfg(test)]
mod tests {
    use crate::app::{Address, Focus, Session};

    #[test]
    fn a_row_gives_no_assumed_value_as_a_fact() {
        let paste = "NodeName=n1 CPUTot=4 RealMemory=8000 State=IDLE Partitions=main\n\n\
            JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)\n    \
                7      main      fit    alice PD       0:00      1 (Resources)\n";
        let mut session = Session::new(&crate::api::import(&[("", paste)]).unwrap().scenario);
        while !session.work().finished {}
        let row = &session
            .frame(&Address::END, &Focus::default())
            .queue
            .waiting[0];
        assert_eq!(row.request, "size not shown");
        assert_eq!(row.time_limit, "limit not shown");
    }
}
