//! The nodes of a large cluster, each a small square that fills up with its CPUs.

use alloc::{collections::BTreeMap, format, vec::Vec};

use super::canvas::{Canvas, Rect, Target, share};
use super::paint::{INK, Paint, job_colour, status_colour};
use crate::view::{Focus, Mark, Tile};

/// Draws the tiles in rows from the top of `area`, and returns the height that they take.
pub fn draw_tiles(
    canvas: &mut Canvas,
    tiles: &[Tile],
    area: Rect,
    pitch: f32,
    focus: &Focus,
) -> f32 {
    let columns = (((area.width + 2.0) / pitch) as usize).max(1);
    let placed = tiles.iter().enumerate().map(|(place, tile)| {
        let x = area.x + (place % columns) as f32 * pitch;
        let y = area.y + (place / columns) as f32 * pitch;
        (tile, Rect::new(x, y, pitch - 2.0, pitch - 2.0))
    });
    let mut fills: BTreeMap<(bool, &str), Vec<Rect>> = BTreeMap::new();
    let mut chosen = Vec::new();
    for (tile, rect) in placed.clone() {
        draw_ground(canvas, tile, rect);
        if let Some(job) = &tile.job {
            let fill = rect.down(1.0 - share(tile.cpus.used, tile.cpus.total).max(0.15), 1.0);
            let key = (tile.mark == Some(Mark::RuledOut), job_colour(job));
            fills.entry(key).or_default().push(fill);
        }
        let holds_job = focus.job.is_some() && focus.job == tile.job;
        if holds_job || focus.node.as_ref() == Some(&tile.first) {
            chosen.push(rect);
        }
    }
    canvas.overlay(|canvas| {
        for ((ruled_out, colour), rects) in fills {
            canvas.rects(
                rects,
                2.0,
                Paint::fill(colour, if ruled_out { 0.25 } else { 1.0 }),
            );
        }
        canvas.rects(chosen, 2.0, Paint::CHOSEN);
        for mark in [Mark::Usable, Mark::Fits, Mark::Chosen] {
            let marked = placed.clone().filter(|(tile, _)| tile.mark == Some(mark));
            let paint = Paint::of_mark(mark).unwrap_or_default();
            canvas.rects(marked.map(|(_, rect)| rect.grown(-0.5)), 2.0, paint);
        }
    });
    tiles.len().div_ceil(columns) as f32 * pitch
}

fn draw_ground(canvas: &mut Canvas, tile: &Tile, rect: Rect) {
    let paint = match (tile.mark, status_colour(tile.status)) {
        (Some(Mark::RuledOut), _) => Paint::fill(INK, 0.04),
        (_, Some(colour)) => Paint::fill(colour, 0.3).edged(Paint::outline(colour, 0.8, 1.0)),
        (_, None) => Paint::FREE,
    };
    let tip = format!(
        "{}: {} of {} CPUs in use",
        tile.names, tile.cpus.used, tile.cpus.total
    );
    canvas.group(Target::Node(&tile.first), &tip, |canvas| {
        canvas.rect(rect, 2.0, paint)
    });
}
