//! Turns a step of a session into what the page shows.

use slurmscope::app::{
    Address, Answer, CommandEntry, Focus, JobName, Outline, Queue, Session, Subject, Timeline,
    charts, map_svg, timeline_svg,
};

use crate::comparing::Pinned;
use crate::protocol::{
    Board, Bookmark, Commands, DrawnTimeline, Figures, Reply, Scene, Schedule, View,
};

const LONGEST_TRACK: usize = 120;
const LONGEST_LOG: usize = 60;
const MOST_OUTPUT_LINES: usize = 200;

pub fn commands(outline: &Outline) -> Commands {
    let all = &outline.commands;
    let stride = all.len().div_ceil(LONGEST_TRACK).max(1);
    // Counting from the end keeps the last command.
    let thinned = all.iter().rev().step_by(stride).rev();
    let with = |command: &CommandEntry, output| CommandEntry {
        output,
        ..command.clone()
    };
    let last = all[all.len().saturating_sub(LONGEST_LOG)..].iter();
    Commands {
        total: outline.total,
        track: thinned.map(|command| with(command, None)).collect(),
        log: last
            .map(|command| with(command, command.output.as_deref().map(shortened)))
            .collect(),
    }
}

fn shortened(output: &str) -> String {
    let mut lines = output.split_inclusive('\n');
    let head: String = lines.by_ref().take(MOST_OUTPUT_LINES).collect();
    match lines.count() {
        0 => head,
        more => format!(
            "{head}… and {more} more lines. Add | tail -n +{} to see them.",
            MOST_OUTPUT_LINES + 1
        ),
    }
}

pub fn focus(subject: Option<&Subject>, view: &View) -> Focus {
    let (job, node) = match subject.cloned() {
        Some(Subject::Job(job)) => (Some(job), None),
        Some(Subject::Node(node)) => (None, Some(node)),
        Some(Subject::Paste) | None => (None, None),
    };
    let focus = Focus {
        job,
        node,
        window: view.window,
        lengths: view.lengths.clone(),
        ..Focus::default()
    };
    match view.board {
        Board::Schedule => Focus {
            close_up: !view.is_overview,
            filter: view.filter.clone(),
            order: view.order,
            first_row: view.first_row,
            colouring: view.colouring,
            by_switch: view.by_switch,
            ..focus
        },
        _ => focus,
    }
}

pub fn drawn(timeline: Timeline, focus: &Focus, width: u32) -> DrawnTimeline {
    DrawnTimeline {
        svg: timeline_svg(&timeline, focus, width),
        window: (timeline.from, timeline.to),
        extent: timeline.extent,
        shape: timeline.shape,
    }
}

/// A subject, and whether its answer is quick or else why it has none.
pub type Question = (Option<Subject>, Result<bool, String>);

/// Asks about the first there is of: the chosen subject, the job whose turn it is, the suggested
/// job, what the paste is about, and the head of the queue.
pub fn question(
    session: &mut Session,
    at: &Address,
    chosen: Option<&Subject>,
    suggested: Option<&JobName>,
) -> Question {
    let submitted = |subject: &Subject| match subject {
        Subject::Job(name) => session.job_of_line(name.strip_prefix("line:")?.parse().ok()?),
        _ => None,
    };
    let by_id = chosen.and_then(submitted).map(Subject::Job);
    let chosen = by_id.as_ref().or(chosen);
    let jobs = at.job.iter().chain(suggested).cloned().map(Subject::Job);
    for subject in chosen.cloned().into_iter().chain(jobs) {
        let is_quick = session.answers_quickly(at, &subject);
        // A node is never still to come, so its name is at fault.
        if is_quick.is_ok() || matches!(subject, Subject::Node(_)) {
            return (Some(subject), is_quick);
        }
    }
    if let Some(subject) = session.subject()
        && let Ok(is_quick) = session.answers_quickly(at, &subject)
    {
        return (Some(subject), Ok(is_quick));
    }
    let Queue {
        waiting,
        running,
        ended,
        ..
    } = session.rows(at, &Focus::default());
    let first = waiting.first().or(running.first()).or(ended.first());
    let subject = first.map(|row| Subject::Job(row.job.clone()));
    let is_quick = match &subject {
        Some(subject) => session.answers_quickly(at, subject),
        None => Err("Once a job is submitted, this is where it is explained.".to_owned()),
    };
    (subject, is_quick)
}

pub fn scene(
    session: &mut Session,
    Bookmark { text, at, .. }: &Bookmark,
    subject: Option<Subject>,
    answer: Result<Answer, String>,
    view: &View,
    pinned: Option<&mut Pinned>,
) -> Scene {
    let focus = focus(subject.as_ref(), view);
    let frame = session.frame(at, &focus);
    let figures = match view.board {
        Board::Schedule => Figures::Schedule(Box::new(Schedule {
            has_overview: session.begins_with_long_queue(),
            queue: frame.queue,
            map: map_svg(&frame.map, &focus, view.width),
            summary: frame.map.summary,
            timeline: drawn(frame.timeline, &focus, view.width),
        })),
        Board::Policy => Figures::Policy(frame.policy),
        Board::Workload => {
            let jobs = session.records();
            let end = session.frame(&Address::END, &Focus::default()).now;
            let charts = charts(
                &jobs,
                frame.map.summary.cpus.total,
                end,
                view.width,
                &focus.lengths,
            );
            Figures::Workload(charts, session.reproduction().map(Box::new))
        }
        Board::Sweep => Figures::Sweep,
        Board::Comparison => Figures::Comparison(
            pinned.map(|pinned| Box::new(pinned.compare(text, session, &focus, view.width))),
        ),
    };
    Scene {
        address: frame.address,
        is_first: frame.is_first,
        is_last: frame.is_last,
        title: frame.title,
        sentence: frame.sentence,
        output: frame.output.as_deref().map(shortened),
        now: frame.now,
        clock: frame.clock,
        turn: frame.turn,
        can_shrink: (subject.as_ref()).is_some_and(|subject| session.can_shrink(at, subject)),
        subject,
        reply: answer.map(Reply::from),
        figures,
    }
}
