//! Nodes as tiles that fill up: with their names while they are few, and otherwise as small squares.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::canvas::{CHARACTER, Canvas, Rect, Target, Type, share, strong_width};
use super::colouring::{Palette, SECOND_MEASURE, status_word};
use super::paint::{INK, Paint, status_colour};
use crate::view::{ClusterMap, Colouring, Mark, Tile, Usage};

const MOST_NAMED: usize = 96;
const PADDING: f32 = 6.0;
/// In characters, as for `128/128`.
const NOTE: usize = 8;

pub struct Tiling<'a> {
    palette: Palette<'a>,
    pub is_named: bool,
    /// From one tile to the next.
    pub pitch: (f32, f32),
    gap: f32,
}

/// By whether they are faded, and by colour. One path for many tiles keeps the page light.
type Fills = BTreeMap<(bool, &'static str), Vec<Rect>>;

impl<'a> Tiling<'a> {
    /// Named tiles share out `room` evenly.
    pub fn of(map: &'a ClusterMap, room: f32) -> Self {
        let tiles = || map.groups.iter().flat_map(|group| &group.tiles);
        let longest = tiles()
            .map(|tile| strong_width(&tile.names))
            .fold(0.0, f32::max);
        let least = longest + NOTE as f32 * CHARACTER + 2.0 * PADDING;
        let (pitch, gap) = match tiles().count() {
            count if count <= MOST_NAMED => {
                let columns = libm::floorf((room + 4.0) / least).max(1.0);
                (((room + 4.0) / columns, 38.0), 4.0)
            }
            ..=250 => ((20.0, 20.0), 2.0),
            251..=700 => ((15.0, 15.0), 2.0),
            _ => ((13.0, 13.0), 2.0),
        };
        Self {
            palette: Palette::of(map),
            is_named: tiles().count() <= MOST_NAMED,
            pitch,
            gap,
        }
    }

    pub fn columns(&self, room: f32) -> usize {
        (((room + self.gap + 0.5) / self.pitch.0) as usize).max(1)
    }

    pub fn width(&self, columns: usize) -> f32 {
        columns as f32 * self.pitch.0 - self.gap
    }

    /// Draws the tiles in rows from the top of `area`, and returns the height that they take.
    pub fn draw(&self, canvas: &mut Canvas, tiles: &[Tile], area: Rect) -> f32 {
        let (columns, (across, down)) = (self.columns(area.width), self.pitch);
        let placed = tiles.iter().enumerate().map(|(place, tile)| {
            let x = area.x + (place % columns) as f32 * across;
            let y = area.y + (place / columns) as f32 * down;
            (tile, Rect::new(x, y, across - self.gap, down - self.gap))
        });
        let (mut fills, radius) = (Fills::new(), if self.is_named { 6.0 } else { 2.0 });
        for (tile, rect) in placed.clone() {
            canvas.group(Target::Node(&tile.first), &tip(tile), |canvas| {
                match self.is_named {
                    true => {
                        canvas.faded(is_faded(tile), |canvas| self.draw_named(canvas, tile, rect))
                    }
                    false => self.draw_square(canvas, tile, rect, &mut fills),
                }
            });
        }
        canvas.overlay(|canvas| {
            for ((is_faded, colour), rects) in fills {
                canvas.rects(
                    rects,
                    radius,
                    Paint::fill(colour, if is_faded { 0.14 } else { 1.0 }),
                );
            }
            let chosen = placed.clone().filter(|(tile, _)| tile.is_chosen);
            canvas.rects(chosen.map(|(_, rect)| rect), radius, Paint::CHOSEN);
            for mark in [Mark::Usable, Mark::Fits, Mark::Chosen] {
                let marked = placed.clone().filter(|(tile, _)| tile.mark == Some(mark));
                let paint = Paint::of_mark(mark).unwrap_or_default();
                canvas.rects(marked.map(|(_, rect)| rect.grown(-0.5)), radius, paint);
            }
        });
        tiles.len().div_ceil(columns) as f32 * down
    }

    fn draw_square(&self, canvas: &mut Canvas, tile: &Tile, rect: Rect, fills: &mut Fills) {
        let measure = self.palette.measure(tile);
        let ground = match status_colour(tile.status) {
            _ if is_faded(tile) || measure.total == 0 => Paint::fill(INK, 0.04),
            Some(colour) => Paint::fill(colour, 0.3).edged(Paint::outline(colour, 0.8, 1.0)),
            None => Paint::FREE,
        };
        canvas.rect(rect, 2.0, ground);
        let parts = self.palette.parts(tile);
        let used: u64 = parts.iter().map(|(_, amount)| amount).sum();
        // The last free core, and the first that is taken, must show.
        let filled = match self.palette.colouring {
            Colouring::State => 1.0,
            _ if used >= measure.total => 1.0,
            _ => share(used, measure.total).clamp(0.15, 0.85),
        };
        if let Some((colour, _)) = parts.first() {
            let fill = fills.entry((is_faded(tile), colour)).or_default();
            fill.push(rect.down(1.0 - filled, 1.0));
        }
    }

    fn draw_named(&self, canvas: &mut Canvas, tile: &Tile, rect: Rect) {
        let colour = status_colour(tile.status);
        let ground = colour.map_or(Paint::fill(INK, 0.045), |colour| {
            Paint::fill(colour, 0.1).edged(Paint::outline(colour, 0.6, 1.0))
        });
        canvas.rect(rect, 6.0, ground);
        let (inner, measure) = (rect.grown(-PADDING), self.palette.measure(tile));
        let note = match self.palette.colouring {
            Colouring::State => status_word(tile.status).into(),
            _ if colour.is_some() && tile.cpus.used == 0 => status_word(tile.status).into(),
            _ if measure.total == 0 => String::new(),
            Colouring::Memory => format!("{}%", measure.used.saturating_mul(100) / measure.total),
            _ => format!("{}/{}", measure.used, measure.total),
        };
        let (middle, note_room) = (inner.y + 4.5, note.len() as f32 * CHARACTER + 1.0);
        canvas.name(
            (inner.x, middle),
            inner.width - note_room + 2.0,
            &tile.names,
            Type::STRONG,
        );
        canvas.text(
            (inner.x + inner.width, middle),
            note_room,
            &note,
            Type::QUIET.anchored("end"),
        );
        let meter = Rect::new(inner.x, inner.y + 14.0, inner.width, 8.0);
        if self.palette.shows_memory_too() {
            draw_meter(
                canvas,
                meter.down(0.0, 0.6),
                &self.palette.parts(tile),
                measure,
            );
            let memory = [(SECOND_MEASURE, tile.memory.used)];
            draw_meter(canvas, meter.down(0.78, 1.1), &memory, tile.memory);
        } else if measure.total > 0 {
            draw_meter(canvas, meter, &self.palette.parts(tile), measure);
        }
    }
}

fn draw_meter(canvas: &mut Canvas, meter: Rect, parts: &[(&'static str, u64)], of: Usage) {
    canvas.rect(meter, 0.0, Paint::FREE);
    let (mut pieces, mut used) = (BTreeMap::<_, Vec<Rect>>::new(), 0_u64);
    for &(colour, amount) in parts {
        let from = share(used, of.total);
        used = used.saturating_add(amount);
        pieces
            .entry(colour)
            .or_default()
            .push(meter.across(from, share(used, of.total)));
    }
    for (colour, rects) in pieces {
        canvas.rects(rects, 0.0, Paint::fill(colour, 1.0));
    }
}

fn is_faded(tile: &Tile) -> bool {
    tile.is_faded || tile.mark == Some(Mark::RuledOut)
}

fn tip(tile: &Tile) -> String {
    let mut tip = format!("{}: ", tile.names);
    if !tile.state.is_empty() {
        tip += &format!("{}, ", tile.state);
    }
    let amounts = [
        (tile.cpus, "CPUs"),
        (tile.memory, "MB"),
        (tile.gpus, "GPUs"),
    ];
    let amounts = amounts.iter().filter(|(usage, _)| usage.total > 0);
    let amounts: Vec<String> = amounts
        .map(|(Usage { used, total }, unit)| format!("{used} of {total} {unit}"))
        .collect();
    tip + &amounts.join(", ") + " in use"
}
