//! A pinned run, and how the run on screen differs from it.

use std::collections::BTreeMap;

use slurmscope::app::{Address, Focus, List, Progress, Session, timeline_svg};

use crate::protocol::Compared;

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
        comparison.moved.truncate(focus.lengths.of(List::MovedJobs));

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
        let own = [own_lines(&self.text, text), own_lines(text, &self.text)];
        let shown = |lines: &Vec<&str>| {
            let lines = lines.iter().take(focus.lengths.of(List::ChangedLines));
            lines
                .map(|line| line.chars().take(LONGEST_LINE).collect())
                .collect()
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
            own_lines: own.each_ref().map(shown),
            own_lines_total: own.map(|lines| lines.len() as u32),
        }
    }
}

/// A line that stands here more often than in the other text is among them.
fn own_lines<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
    let mut theirs = BTreeMap::<&str, usize>::new();
    for line in other.lines() {
        *theirs.entry(line.trim()).or_default() += 1;
    }
    let mut is_own = |line: &str| match theirs.get_mut(line).filter(|left| **left > 0) {
        Some(left) => {
            *left -= 1;
            false
        }
        None => !line.is_empty() && !line.starts_with("-- "),
    };
    text.lines()
        .map(str::trim)
        .filter(|line| is_own(line))
        .collect()
}
