//! Between what is on screen and a link, both ways.

use slurmscope::api::Link;
use slurmscope::app::{Address, Filter, Outgoing, Subject, Term, has_site_script};

use crate::edit;
use crate::protocol::{Board, Bookmark, Cause, Origin, Preview, ShareChoices, Shared, View};

/// The page could not lay out many more.
const LONGEST_PREVIEW: usize = 3000;

/// What a link calls each view.
const VIEWS: [(Board, &str); 5] = [
    (Board::Schedule, "schedule"),
    (Board::Policy, "policy"),
    (Board::Workload, "workload"),
    (Board::Comparison, "compare"),
    (Board::Sweep, "sweep"),
];

/// Of an attempt at a lesson, it is the lesson that is handed on.
pub fn link(
    wanted: &Bookmark,
    shown: Option<&(Address, Option<Subject>)>,
    view: &View,
    pinned: Option<&str>,
) -> Link {
    if let Origin::Lesson(lesson) = &wanted.origin {
        return Link::new(lesson, None, None);
    }
    let (at, subject) = shown.map_or((&wanted.at, &wanted.subject), |(at, subject)| (at, subject));
    let job = match subject {
        Some(Subject::Job(job)) => Some(job.clone()),
        Some(Subject::Node(node)) => Some(format!("node:{node}")),
        _ => None,
    };
    let mut link = Link::new(&wanted.text, Some(&at.to_string()), job.as_deref());
    link.filter = view.filter.terms.iter().map(Term::written).collect();
    let board = VIEWS[1..].iter().find(|(board, _)| *board == view.board);
    link.view = board.map(|(_, name)| (*name).to_owned());
    link.pinned = pinned.map(str::to_owned);
    link
}

pub fn shared(outgoing: &Outgoing, choices: ShareChoices, is_smallest: bool) -> Shared {
    let fragment = outgoing.fragment().map_err(|error| error.to_string());
    let link = outgoing.link();
    Shared {
        too_long_for_chat: (fragment.as_ref())
            .is_ok_and(|fragment| fragment.len() > Link::LONGEST_FOR_CHAT),
        fragment,
        choices,
        is_smallest,
        scenario: preview(&link.scenario),
        pinned: link.pinned.as_deref().map(preview),
        left_out: outgoing.left_out().collect(),
    }
}

fn preview(text: &str) -> Preview {
    let mut lines: Vec<&str> = text.lines().collect();
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    // A site's script is shown in full, wherever it stands.
    let is_heading = |line: &&str| line.starts_with("-- ") && line.ends_with(".lua --");
    let script = lines
        .iter()
        .rposition(is_heading)
        .filter(|_| has_site_script(text));
    let end = script.map_or(0, |start| {
        let next = lines[start..]
            .iter()
            .position(|line| ["-- state --", "-- commands --"].contains(line));
        next.map_or(lines.len(), |length| start + length)
    });
    let shown = LONGEST_PREVIEW.max(end);
    let more_lines = lines.len().saturating_sub(shown) as u32;
    lines.truncate(shown);
    let text = lines.join("\n");
    Preview { text, more_lines }
}

pub fn open(address: &str) -> Result<(Bookmark, Cause), String> {
    let link = Link::parse(address).map_err(|error| error.to_string())?;
    let panels = link.projector.iter().flat_map(|panels| panels.split(','));
    let mut view = Box::new(View {
        projector: panels.map(str::to_owned).collect(),
        ..View::default()
    });
    if let Some(lesson) = edit::as_lesson(&link.scenario) {
        return Ok((lesson, Cause::Linked(view, None)));
    }
    let subject = |job: String| match job.strip_prefix("node:") {
        Some(node) => Subject::Node(node.to_owned()),
        None => Subject::Job(job),
    };
    let bookmark = Bookmark {
        at: link.step.map_or(Ok(Address::END), |step| step.parse())?,
        subject: link.job.map(subject),
        ..Bookmark::new(link.scenario, Origin::Own)
    };
    let named = VIEWS
        .into_iter()
        .find(|(_, name)| link.view.as_deref() == Some(name));
    view.board = named.map_or(Board::Schedule, |(board, _)| board);
    let terms = link.filter.iter().filter_map(|term| Term::parse(term));
    view.filter = terms.fold(Filter::default(), Filter::with);
    Ok((bookmark, Cause::Linked(view, link.pinned)))
}
