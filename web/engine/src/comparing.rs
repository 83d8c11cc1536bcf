//! A pinned run, and how the run on screen differs from it.

use std::collections::BTreeMap;

use slurmscope::api::Trend;
use slurmscope::app::{
    Address, Focus, List, NoiseReplays, Progress, Session, played_on, timeline_svg,
};

use crate::protocol::Compared;

const LONGEST_LINE: usize = 200;
/// Below this width the page puts one timeline under the other.
const SIDE_BY_SIDE: u32 = 560;
const GAP: u32 = 24;

pub struct Pinned {
    pub text: String,
    session: Session,
    /// It is a pasted queue, so both runs are played on.
    is_queue: bool,
    /// The text on screen, played on.
    rival: Option<Session>,
    pub progress: Progress,
    noise: NoiseReplays,
    pub is_measuring: bool,
}

impl Pinned {
    pub fn new(text: String) -> Self {
        let mut session = Session::new(&text);
        let is_queue = session.is_pasted_queue();
        if is_queue {
            session = Session::new(&played_on(&text));
        }
        Self {
            noise: session.noise_replays(),
            is_measuring: true,
            session,
            text,
            is_queue,
            rival: None,
            progress: Progress::default(),
        }
    }

    /// The text on screen has changed.
    pub fn outdate(&mut self) {
        self.rival = None;
        self.progress.finished &= !self.is_queue;
    }

    /// `text` is the one on screen.
    pub fn work(&mut self, text: &str) {
        self.progress = self.session.work();
        if self.progress.finished && self.is_queue {
            let rival = self
                .rival
                .get_or_insert_with(|| Session::new(&played_on(text)));
            self.progress = rival.work();
        }
    }

    pub fn measure_noise(&mut self) {
        self.is_measuring = !self.noise.work().finished;
    }

    /// Both timelines show the end of their runs, on one scale.
    pub fn compare(
        &mut self,
        text: &str,
        session: &mut Session,
        focus: &Focus,
        width: u32,
    ) -> Compared {
        let session = self.rival.as_mut().unwrap_or(session);
        let mut comparison = self.session.compare(session, &self.noise);
        comparison.played_on = self.is_queue;
        let printed = comparison.to_string();
        (comparison.groups).retain(|group| matches!(group.trend, Trend::Gain | Trend::Loss));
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
            printed,
            is_measuring: self.is_measuring,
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
