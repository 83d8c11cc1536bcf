//! What the colours of tiles stand for, and the legend that says so.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::canvas::{CHARACTER, Canvas, Rect, Target, Type};
use super::paint::{JOB_COLOURS, Paint, job_colour, status_colour};
use crate::view::{ClusterMap, Colouring, Field, NodeStatus, Term, Tile, Usage};

const CPUS: &str = "#4f95e8";
const MEMORY: &str = "#b494f0";
const GPUS: &str = "#35b58c";
/// Of the thin bar for memory, under that for CPUs.
pub const SECOND_MEASURE: &str = MEMORY;
const MIXED: &str = "#a5cbf5";
const OTHERS: &str = "#9aa2b4";
const LINE: f32 = 18.0;

const STATUSES: [NodeStatus; 7] = [
    NodeStatus::Full,
    NodeStatus::Mixed,
    NodeStatus::Idle,
    NodeStatus::Planned,
    NodeStatus::Reserved,
    NodeStatus::Drained,
    NodeStatus::Down,
];

pub struct Palette<'a> {
    map: &'a ClusterMap,
    pub colouring: Colouring,
}

impl<'a> Palette<'a> {
    pub fn of(map: &'a ClusterMap) -> Self {
        let colouring = map.summary.colouring;
        Self { map, colouring }
    }

    /// Cores stand idle where memory has run out, so the two are best seen together.
    pub fn shows_memory_too(&self) -> bool {
        self.colouring == Colouring::Cpus && self.map.summary.memory.total > 0
    }

    /// What fills the tile.
    pub fn measure(&self, tile: &Tile) -> Usage {
        match self.colouring {
            Colouring::Memory => tile.memory,
            Colouring::Gpus => tile.gpus,
            _ => tile.cpus,
        }
    }

    /// The colours of what is in use, each with its amount, the largest first.
    pub fn parts(&self, tile: &Tile) -> Vec<(&'static str, u64)> {
        let holders = tile.holders.iter();
        let (colour, measure) = (self.own_colour(), self.measure(tile));
        match self.colouring {
            Colouring::Job => holders
                .map(|(job, cpus)| (job_colour(job), *cpus))
                .collect(),
            Colouring::User => holders
                .map(|(user, cpus)| (self.user_colour(user), *cpus))
                .collect(),
            Colouring::State => {
                Vec::from_iter(state_colour(tile.status).map(|colour| (colour, measure.total)))
            }
            _ => Vec::from_iter((measure.used > 0).then_some((colour, measure.used))),
        }
    }

    fn own_colour(&self) -> &'static str {
        match self.colouring {
            Colouring::Memory => MEMORY,
            Colouring::Gpus => GPUS,
            _ => CPUS,
        }
    }

    fn user_colour(&self, user: &str) -> &'static str {
        let mut largest = self.map.users.iter().zip(user_colours());
        largest
            .find(|(name, _)| *name == user)
            .map_or(OTHERS, |(_, colour)| colour)
    }

    /// Each colour with its words, and the filter that a click on it sets.
    fn keys(&self, is_named: bool) -> Vec<(Paint, String, Option<Term>)> {
        let key = |colour, words: &str| (Paint::fill(colour, 1.0), words.into(), None);
        let mut keys = match self.colouring {
            Colouring::Job if is_named => Vec::new(),
            Colouring::Job => [key(
                JOB_COLOURS[1],
                "CPUs in use, in the largest job's colour",
            )]
            .into(),
            Colouring::Cpus => [key(CPUS, "CPUs in use")].into(),
            Colouring::Memory => [key(MEMORY, "memory in use")].into(),
            Colouring::Gpus => [key(GPUS, "GPUs in use")].into(),
            Colouring::State => Vec::new(),
            Colouring::User => {
                let largest = self.map.users.iter().zip(user_colours());
                let named = largest.map(|(user, colour)| {
                    (
                        Paint::fill(colour, 1.0),
                        user.clone(),
                        Some(Term::new(Field::User, user)),
                    )
                });
                let others = self.map.users.len().saturating_sub(user_colours().len());
                named
                    .chain((others > 0).then(|| key(OTHERS, &format!("{others} more"))))
                    .collect()
            }
        };
        keys.extend(
            (is_named && self.shows_memory_too()).then(|| key(SECOND_MEASURE, "memory in use")),
        );
        for status in STATUSES {
            let mut tiles = self.map.groups.iter().flat_map(|group| &group.tiles);
            let paint = match (self.colouring, status_colour(status)) {
                _ if !tiles.any(|tile| tile.status == status) => continue,
                (Colouring::State, _) => {
                    state_colour(status).map_or(Paint::FREE, |colour| Paint::fill(colour, 1.0))
                }
                (_, Some(colour)) => {
                    Paint::fill(colour, 0.3).edged(Paint::outline(colour, 0.8, 1.0))
                }
                (_, None) => continue,
            };
            keys.push((paint, status_word(status).into(), None));
        }
        keys
    }

    /// Returns the height that it takes.
    pub fn draw_legend(&self, canvas: &mut Canvas, area: Rect, is_named: bool) -> f32 {
        let (mut x, mut height) = (area.x, 0.0);
        for (paint, words, term) in self.keys(is_named) {
            let room = (words.chars().count() as f32 * CHARACTER + 1.0).min(area.width - 14.0);
            if height == 0.0 || x + 14.0 + room > area.x + area.width {
                (x, height) = (area.x, height + LINE);
            }
            let middle = area.y + height - LINE / 2.0;
            let term = term.map(|term| term.written());
            canvas.group(
                term.as_deref().map_or(Target::Nothing, Target::Filter),
                &words,
                |canvas| {
                    canvas.rect(Rect::new(x, middle - 5.0, 10.0, 10.0), 2.0, paint);
                    canvas.text((x + 14.0, middle), room, &words, Type::QUIET);
                },
            );
            x += room + 20.0;
        }
        height
    }
}

/// Without the first of the jobs' colours, which is too near to grey.
fn user_colours() -> impl ExactSizeIterator<Item = &'static str> {
    JOB_COLOURS.into_iter().skip(1)
}

fn state_colour(status: NodeStatus) -> Option<&'static str> {
    match status {
        NodeStatus::Full => Some(CPUS),
        NodeStatus::Mixed => Some(MIXED),
        NodeStatus::Planned => Some(GPUS),
        NodeStatus::Reserved => Some(MEMORY),
        other => status_colour(other),
    }
}

pub fn status_word(status: NodeStatus) -> &'static str {
    match status {
        NodeStatus::Idle => "idle",
        NodeStatus::Planned => "planned",
        NodeStatus::Mixed => "mixed",
        NodeStatus::Full => "allocated",
        NodeStatus::Reserved => "reserved",
        NodeStatus::Drained => "drained",
        NodeStatus::Completing => "completing",
        NodeStatus::PoweredDown => "powered down",
        NodeStatus::Booting => "booting",
        NodeStatus::Down => "down",
    }
}
