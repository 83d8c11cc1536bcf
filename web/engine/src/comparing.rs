//! A pinned run, and how the run on screen differs from it.

use slurmscope::api::app::{Address, Focus, Progress, Session, timeline_svg};

use crate::protocol::Compared;

const MOST_MOVED: usize = 100;
const MOST_LINES: usize = 5;
const LONGEST_LINE: usize = 200;
/// Below this width the page puts one timeline under the other.
const SIDE_BY_SIDE: u32 = 560;
const GAP: u32 = 24;

pub struct Pinned {
    pub text: String,
    session: Session,
    pub progress: Progress,
}

impl Pinned {
    pub fn new(text: String) -> Self {
        Self {
            session: Session::new(&text),
            text,
            progress: Progress::default(),
        }
    }

    pub fn work(&mut self) {
        self.progress = self.session.work();
    }

    /// Both timelines show the end of their runs, on one scale.
    pub fn compare(
        &mut self,
        text: &str,
        session: &mut Session,
        focus: &Focus,
        width: u32,
    ) -> Compared {
        let mut comparison = self.session.compare(session);
        let moved_total = comparison.moved.len() as u32;
        comparison.moved.truncate(MOST_MOVED);

        let mut sessions = [&mut self.session, session];
        let mut timelines = |window| {
            let focus = Focus {
                window,
                ..focus.clone()
            };
            sessions
                .each_mut()
                .map(|session| session.frame(&Address::END, &focus).timeline)
        };
        let [first, second] = timelines(None);
        let timelines = timelines(Some((first.from.min(second.from), first.to.max(second.to))));
        let width = if width < SIDE_BY_SIDE {
            width
        } else {
            (width - GAP) / 2
        };
        Compared {
            clock: comparison
                .parting
                .as_ref()
                .map(|parting| parting.clock())
                .unwrap_or_default(),
            comparison,
            moved_total,
            timelines: timelines.map(|timeline| timeline_svg(&timeline, focus, width)),
            own_lines: [own_lines(&self.text, text), own_lines(text, &self.text)],
        }
    }
}

fn own_lines(text: &str, other: &str) -> Vec<String> {
    let mut theirs: Vec<&str> = other.lines().map(str::trim).collect();
    theirs.sort_unstable();
    let is_own = |line: &&str| {
        !line.is_empty() && !line.starts_with("-- ") && theirs.binary_search(line).is_err()
    };
    let lines = text.lines().map(str::trim).filter(is_own).take(MOST_LINES);
    lines
        .map(|line| line.chars().take(LONGEST_LINE).collect())
        .collect()
}
