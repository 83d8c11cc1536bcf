//! The reducer's part for the search box, and for what narrows and moves the figures.

use slurmscope::app::{Address, Direction, Filter, Lead, Matches, Seconds, Subject};
use slurmscope_engine::protocol::{Board, Figures, Request, Schedule};

use super::{Effect, Motion, Notice, Offer, State};

const SHORTEST_WINDOW: f64 = 120.0;

#[derive(Default)]
pub struct Search {
    pub typed: String,
    /// The last answer, which stays on screen until the next.
    pub matches: Option<Matches>,
    /// `matches` are those of `typed`.
    is_current: bool,
    /// The match that Enter takes.
    pub active: usize,
    /// Enter came before the matches.
    is_entered: bool,
}

impl State {
    pub(super) fn type_search(&mut self, typed: String) -> Vec<Effect> {
        let is_blank = typed.trim().is_empty();
        self.search = Search {
            matches: self.search.matches.take().filter(|_| !is_blank),
            typed: typed.clone(),
            ..Search::default()
        };
        Vec::from_iter((!is_blank).then_some(Effect::Send(Request::Search(typed))))
    }

    pub(super) fn take_matches(&mut self, typed: &str, matches: Matches) -> Vec<Effect> {
        let search = &mut self.search;
        if typed != search.typed {
            return Vec::new();
        }
        (search.matches, search.is_current, search.active) = (Some(matches), true, 0);
        match std::mem::take(&mut search.is_entered) {
            true => self.take_match(None),
            false => Vec::new(),
        }
    }

    pub(super) fn move_in_matches(&mut self, direction: Direction) {
        let search = &mut self.search;
        let count = search
            .matches
            .as_ref()
            .map_or(0, |matches| matches.best.len())
            .max(1);
        let step = if direction == Direction::Forward {
            1
        } else {
            count - 1
        };
        search.active = (search.active + step) % count;
    }

    /// The one that was clicked, or else the active one.
    pub(super) fn take_match(&mut self, clicked: Option<usize>) -> Vec<Effect> {
        let search = &mut self.search;
        if clicked.is_none() && !search.is_current {
            search.is_entered = true;
            return Vec::new();
        }
        let mut matches = search.matches.iter().flat_map(|matches| &matches.best);
        let Some(taken) = matches.nth(clicked.unwrap_or(search.active)).cloned() else {
            return Vec::new();
        };
        self.search = Search::default();
        match taken.leads_to {
            Lead::Filter => self.show_filter(self.view.filter.clone().with(taken.term)),
            Lead::Question(subject) => self.turn_to(subject),
            Lead::LaterQuestion(subject) => {
                [self.go(Address::END, Motion::Still), self.turn_to(subject)].concat()
            }
        }
    }

    fn turn_to(&mut self, subject: Subject) -> Vec<Effect> {
        let room = self.make_room_for_answer();
        [room, self.choose(subject), vec![Effect::ScrollToAnswer]].concat()
    }

    /// These boards take the answer's room.
    pub fn is_comparing(&self) -> bool {
        matches!(self.view.board, Board::Comparison | Board::Sweep)
    }

    pub(super) fn make_room_for_answer(&mut self) -> Vec<Effect> {
        match self.is_comparing() {
            true => self.look(|view| view.board = Board::Schedule),
            false => Vec::new(),
        }
    }

    pub fn offer_answer(&mut self) {
        let words = match &self.subject {
            // A lesson withholds the answer until the prediction is made.
            _ if self.pause().is_some() || !self.view.projector.is_empty() => return,
            Some(Subject::Job(job)) if !job.starts_with("line:") => format!("Job {job} is chosen."),
            Some(Subject::Node(node)) => format!("Node {node} is chosen."),
            _ => "The refused job is chosen.".to_owned(),
        };
        self.notice = Some(Notice::Offer(words, Offer::SeeAnswer));
    }

    pub(super) fn show_filter(&mut self, filter: Filter) -> Vec<Effect> {
        let mut effects = self.look(|view| {
            (view.filter, view.board) = (filter, Board::Schedule);
            (view.first_row, view.window) = (0, None);
        });
        // A reload would otherwise open the link again, without this filter.
        effects.extend([Effect::ForgetLink, self.remember()]);
        effects
    }

    pub fn schedule(&self) -> Option<&Schedule> {
        match &self.scene.as_ref()?.figures {
            Figures::Schedule(schedule) => Some(schedule),
            _ => None,
        }
    }

    pub(super) fn change_schedule(&mut self, change: impl FnOnce(&mut Schedule)) {
        if let Some(Figures::Schedule(schedule)) =
            self.scene.as_mut().map(|scene| &mut scene.figures)
        {
            change(schedule);
        }
    }

    /// What was clicked stays under the pointer.
    pub(super) fn choose_on_timeline(&mut self, subject: Subject) -> Vec<Effect> {
        let timeline = self.schedule().map(|schedule| &schedule.timeline);
        let shown = timeline.filter(|timeline| timeline.window != timeline.extent.whole);
        let window = self.view.window.or(shown.map(|timeline| timeline.window));
        [
            self.look(|view| view.window = window),
            self.ask_about(subject),
            vec![Effect::PointToAnswer],
        ]
        .concat()
    }

    /// The present edges are 0 and 1. Moves add up, however far behind the drawing is.
    pub(super) fn move_window(&mut self, (left, right): (f64, f64)) -> Vec<Effect> {
        let Some(timeline) = self.schedule().map(|schedule| &schedule.timeline) else {
            return Vec::new();
        };
        let ((from, to), whole) = (
            self.view.window.unwrap_or(timeline.window),
            timeline.extent.whole,
        );
        let (first, last) = (whole.0.min(from), whole.1.max(to));
        let (span, longest) = (to as f64 - from as f64, last as f64 - first as f64);
        let length = (span * (right - left)).max(SHORTEST_WINDOW);
        let window = if length >= longest {
            (first, last)
        } else if length == SHORTEST_WINDOW && span <= length && right - left < 0.999 {
            (from, to)
        } else {
            let start = (from as f64 + span * left).clamp(first as f64, last as f64 - length);
            let start = start.round() as Seconds;
            (start, start.saturating_add(length.round() as Seconds))
        };
        let is_moved = window != (from, to);
        self.look(|view| view.window = Some(window).filter(|_| is_moved).or(view.window))
    }
}
