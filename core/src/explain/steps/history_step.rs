//! What a whole command or pass did, in a sentence.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::controller::sched::{JobTurn, TurnOutcome};
use crate::controller::{Controller, Event, EventKind};
use crate::explain::{refused, site_script, words};
use crate::model::command::Action;
use crate::model::config::MemoryRequest;
use crate::model::job::{Job, JobState};
use crate::playback::{History, HistoryStep, HistoryStepKind, PassCall, RunEnd};

pub fn opening(controller: &Controller) -> String {
    let (config, jobs) = (&controller.config, &controller.jobs);
    let cluster = format!(
        "The cluster has {} in {}",
        words::count(config.nodes.len(), "node"),
        words::count(config.partitions.len(), "partition")
    );
    match (jobs.started().len(), jobs.pending().len()) {
        (0, 0) => format!("{cluster}, and no job yet."),
        (running, waiting) => format!(
            "{cluster}, with {} running and {waiting} waiting.",
            words::count(running, "job")
        ),
    }
}

/// The title and the sentence. `controller` is as the beat left it.
pub fn tell(
    turns: &[JobTurn],
    history: &mut History,
    index: usize,
    controller: &Controller,
) -> (String, String) {
    let beat = history.beats()[index].clone();
    let command = history.command_of(&beat).clone();
    let user = &controller.users[command.user.index()].name;
    let clock = words::clock(beat.now, beat.now);
    let (title, sentence) = match (&beat.kind, &command.action) {
        (HistoryStepKind::Pass(call), _) => (call.title(), pass(*call, turns, controller)),
        (HistoryStepKind::RunEnded(end), _) => ("End of the run", end.sentence(&clock)),
        (HistoryStepKind::Applied(Err(_)), Action::Submit(_)) => (
            "Submission",
            format!(
                "Slurm refuses the job. {}",
                refused::answer(history, index).0.summary
            ),
        ),
        (HistoryStepKind::Applied(Err(refusal)), _) => (
            "Command",
            format!(
                "Slurm refuses: {}",
                refusal.message.lines().last().unwrap_or_default()
            ),
        ),
        (HistoryStepKind::Applied(Ok(Some(id))), _) => (
            "Submission",
            controller
                .jobs
                .get(*id)
                .map_or(String::new(), |job| submission(user, job)),
        ),
        (_, Action::Advance(length)) => (
            "Time passes",
            format!(
                "The clock moves on by {} to {clock}, without a pass.",
                words::duration(*length)
            ),
        ),
        (_, Action::Report(_) | Action::Submit(_)) => {
            ("Report", "Slurm answers, and nothing changes.".into())
        }
        (_, action) => ("Command", format!("{user} {}.", deed(action, controller))),
    };
    let mut sentences = happenings(&beat, controller);
    sentences.insert(
        if matches!(command.action, Action::Run(_)) {
            sentences.len()
        } else {
            0
        },
        sentence,
    );
    let is_refused_job = matches!(
        (&beat.kind, &command.action),
        (HistoryStepKind::Applied(Err(_)), Action::Submit(_))
    );
    if command.action.reaches_site_script() && !is_refused_job {
        sentences.push(site_script::tell(controller, command.user));
    }
    (title.into(), words::paragraph(sentences))
}

impl PassCall {
    pub const fn title(self) -> &'static str {
        match self {
            Self::Main | Self::Triggered => "Main pass",
            Self::Backfill => "Backfill pass",
        }
    }
}

impl RunEnd {
    pub fn sentence(self, clock: &str) -> String {
        match self {
            Self::TimeUp => format!("The run's time is up at {clock}."),
            Self::Settled => format!("Nothing more can change, so the run stops at {clock}."),
            Self::OverBudget => {
                format!("The run is stopped at {clock}: passes go on and on, and no job ends.")
            }
        }
    }
}

fn pass(call: PassCall, turns: &[JobTurn], controller: &Controller) -> String {
    let is_backfill = call == PassCall::Backfill;
    if is_backfill && !controller.config.scheduler.backfill_enabled {
        return "With sched/builtin there is no backfill, so nothing happens.".into();
    }
    let those = |test: fn(&TurnOutcome) -> bool| {
        let mut labels: Vec<_> = turns
            .iter()
            .filter(|turn| test(&turn.outcome))
            .map(|turn| turn.label)
            .collect();
        labels.dedup();
        labels
    };
    let (started, planned) = (
        those(|outcome| matches!(outcome, TurnOutcome::Started(_))),
        those(|outcome| matches!(outcome, TurnOutcome::Planned { .. })),
    );
    let starts = if started.is_empty() {
        "no job".into()
    } else {
        words::jobs(&started)
    };
    let plans = if planned.is_empty() {
        String::new()
    } else {
        format!(", and keeps nodes for {}", words::jobs(&planned))
    };
    let left = match controller.jobs.pending().map(Job::weight).sum::<u32>() {
        0 => "No job waits".into(),
        count => format!("That leaves {} waiting", words::count(count, "job")),
    };
    format!(
        "{} starts {starts}{plans}. {left}.",
        if is_backfill {
            "Backfill"
        } else {
            "The main pass"
        }
    )
}

fn submission(user: &str, job: &Job) -> String {
    let what = match (job.array_rest(), job.het) {
        (Some(tasks), _) => format!(
            "array {} of {}, each for",
            job.id,
            words::count(tasks.len(), "task")
        ),
        (_, Some(het)) => format!(
            "job {} in {}, the first for",
            job.id,
            words::count(het.count, "part")
        ),
        _ => format!("job {}, which asks for", job.label()),
    };
    format!(
        "{user} submits {what} {}. Only a pass can start it.",
        request_summary(job)
    )
}

/// Such as "2 nodes, 8 CPUs, 16 GB per node, 1 gpu".
pub fn request_summary(job: &Job) -> String {
    let request = &job.request;
    let whole = if request.sharing == crate::model::command::Sharing::Exclusive {
        "whole node"
    } else {
        "node"
    };
    let is_sized = request.min_nodes > 1 || whole != "node";
    let mut parts: Vec<String> = is_sized
        .then(|| words::count(request.min_nodes, whole))
        .into_iter()
        .collect();
    parts.extend((whole == "node").then(|| words::count(request.min_cpus, "CPU")));
    parts.extend(
        request
            .memory
            .filter(|_| request.memory_stated)
            .map(|memory| match memory {
                MemoryRequest::PerNode(0) | MemoryRequest::PerCpu(0) => "all memory".into(),
                MemoryRequest::PerNode(size) => words::memory(size),
                MemoryRequest::PerCpu(size) => format!("{} per CPU", words::memory(size)),
            }),
    );
    parts.extend(
        request
            .gres
            .iter()
            .map(|gres| format!("{} {}", gres.total, gres.kind)),
    );
    parts.join(", ")
}

fn deed(action: &Action, controller: &Controller) -> String {
    match action {
        Action::Cancel(_) => "runs scancel".into(),
        Action::UpdateNodes(update) => {
            format!("updates {}", controller.config.hostlist(&update.nodes))
        }
        Action::Partition(_) => "changes a partition".into(),
        Action::Reservation(_) => "changes the reservations".into(),
        Action::Accounts(_) => "changes the accounting database".into(),
        Action::Reconfigure => "reconfigures the controller".into(),
        _ => "changes a job".into(),
    }
}

/// The ends, suspensions and requeues within a beat.
fn happenings(beat: &HistoryStep, controller: &Controller) -> Vec<String> {
    let verbs = |event: &Event| match event.kind {
        EventKind::Ended(_) if matches!(beat.kind, HistoryStepKind::Applied(Err(_))) => None,
        EventKind::Ended(JobState::Completed) => Some(("ends", "end")),
        EventKind::Ended(JobState::Timeout) => Some(("runs out of time", "run out of time")),
        EventKind::Ended(JobState::Cancelled) => Some(("is cancelled", "are cancelled")),
        EventKind::Ended(JobState::Preempted) => Some(("is preempted", "are preempted")),
        EventKind::Ended(JobState::Deadline) => {
            Some(("misses its deadline", "miss their deadlines"))
        }
        EventKind::Ended(_) => Some(("fails", "fail")),
        EventKind::Suspended => Some(("is suspended", "are suspended")),
        EventKind::Resumed | EventKind::TakesTurns => Some(("resumes", "resume")),
        EventKind::Configured => Some((
            "runs, now that its nodes have booted",
            "run, now that their nodes have booted",
        )),
        EventKind::LostNode { .. } => Some(("loses a node", "lose a node")),
        EventKind::Requeued => Some(("is requeued", "are requeued")),
        _ => None,
    };
    let mut by_verb = BTreeMap::<_, Vec<_>>::new();
    for event in controller
        .events
        .since(beat.events.start)
        .take(beat.events.len())
    {
        if let Some((verbs, job)) = verbs(event).zip(controller.jobs.get(event.job)) {
            by_verb.entry(verbs).or_default().push(job.label());
        }
    }
    let told = by_verb.into_iter().map(|((one, many), labels)| {
        words::sentence(&format!(
            "{} {}",
            words::jobs(&labels),
            words::agree(labels.len(), one, many)
        ))
    });
    told.collect()
}
