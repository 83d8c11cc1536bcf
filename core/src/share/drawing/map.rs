//! The cluster map: groups of like nodes, perhaps under their switches or blocks.

use alloc::{format, string::String, vec::Vec};

use super::canvas::{CHARACTER, Canvas, Rect, Target, Type, strong_width};
use super::card::Card;
use super::colouring::Palette;
use super::paint::{INK, Paint};
use super::tiles::Tiling;
use crate::view::{ClusterMap, Field, Focus, NodeGroup, Switch, Term};

const MARGIN: f32 = 2.0;
const CAPTION: f32 = 22.0;
const LINE: f32 = 15.0;
const GAP: f32 = 8.0;
const INDENT: f32 = 12.0;
/// Deeper switches are drawn without a further indent.
const MOST_INDENTS: usize = 4;

/// Draws the map `width` pixels wide.
pub fn map_svg(map: &ClusterMap, focus: &Focus, width: u32) -> String {
    let width = width.max(200) as f32;
    let mut sheet = Sheet {
        canvas: Canvas::default(),
        focus,
        right: width - MARGIN,
        y: 0.0,
        core_pitch: core_pitch(map),
        tiling: Tiling::of(map, width - 2.0 * MARGIN),
    };
    if map.groups.iter().any(|group| !group.tiles.is_empty()) {
        let top = Rect::new(MARGIN, 0.0, width - 2.0 * MARGIN, 0.0);
        sheet.y =
            Palette::of(map).draw_legend(&mut sheet.canvas, top, sheet.tiling.is_named) + GAP / 2.0;
    }
    sheet.draw_topology(map);
    sheet.draw_groups(map, None, MARGIN);
    let description = format!(
        "Map of {} nodes, with {} of {} CPUs in use",
        map.summary.nodes, map.summary.cpus.used, map.summary.cpus.total
    );
    sheet.canvas.finish(width, sheet.y, &description)
}

fn core_pitch(map: &ClusterMap) -> f32 {
    let nodes = map.groups.iter().flat_map(|group| &group.nodes);
    let sockets = nodes.flat_map(|node| &node.sockets);
    match sockets.map(|socket| socket.cores.len()).sum::<usize>() {
        0..=64 => 24.0,
        65..=200 => 16.0,
        201..=800 => 11.0,
        _ => 8.0,
    }
}

fn title(group: &NodeGroup) -> String {
    match group.partitions.is_empty() {
        true => "no partition".into(),
        false => group.partitions.join(", "),
    }
}

fn text_width(text: &str) -> f32 {
    text.chars().count() as f32 * CHARACTER + 1.0
}

/// Breaks between words, which a hostlist has none of.
fn wrapped(mut text: &str, room: f32) -> impl Iterator<Item = &str> {
    core::iter::from_fn(move || {
        let ends = text
            .match_indices(' ')
            .map(|(at, _)| at)
            .chain([text.len()]);
        let mut ends = ends
            .enumerate()
            .take_while(|(place, end)| *place == 0 || text_width(&text[..*end]) <= room);
        let (line, rest) = text.split_at(ends.by_ref().last()?.1);
        text = rest.trim_start();
        (!line.is_empty()).then_some(line)
    })
}

/// A drawing that grows downwards.
struct Sheet<'a> {
    canvas: Canvas,
    focus: &'a Focus,
    right: f32,
    y: f32,
    core_pitch: f32,
    tiling: Tiling<'a>,
}

impl Sheet<'_> {
    fn draw_topology(&mut self, map: &ClusterMap) {
        let children = |parent: Option<&String>| {
            let below = |switch: &&Switch| switch.parent.as_ref() == parent;
            map.topology.iter().filter(below).rev().collect::<Vec<_>>()
        };
        // Each level holds the switches still to draw, and where their parent's rail began.
        let mut levels = Vec::from([(children(None), 0.0)]);
        let left_at = |depth: usize| MARGIN + depth.min(MOST_INDENTS) as f32 * INDENT;
        while let Some((remaining, rail_top)) = levels.last_mut() {
            let (next, top) = (remaining.pop(), *rail_top);
            let depth = levels.len() - 1;
            if let Some(switch) = next {
                let kind = if switch.is_block { "Block" } else { "Switch" };
                self.draw_caption(left_at(depth), &format!("{kind} {}", switch.name), "");
                levels.push((children(Some(&switch.name)), self.y));
                self.draw_groups(map, Some(&switch.name), left_at(depth + 1));
            } else if levels.pop().is_some() && depth > 0 {
                let rail = Rect::new(left_at(depth - 1) + 1.0, top, 2.0, self.y - top - GAP);
                self.canvas.rect(rail, 0.0, Paint::fill(INK, 0.18));
            }
        }
    }

    fn draw_groups(&mut self, map: &ClusterMap, switch: Option<&String>, left: f32) {
        let groups = map
            .groups
            .iter()
            .filter(|group| group.switch.as_ref() == switch);
        // Small groups of tiles stand side by side.
        let (mut x, mut top) = (left, self.y);
        for group in groups {
            if group.tiles.is_empty() {
                let mut details = group.hardware.clone();
                if !group.partitions.is_empty() {
                    details += &format!(" · in {}", group.partitions.join(", "));
                }
                self.draw_caption(left, &group.names, &details);
            } else {
                let width = self.width_of(group, self.right - left);
                if x + width > self.right + 1.0 {
                    (x, top) = (left, self.y);
                }
                let is_alone = width + 1.0 >= self.right - left;
                let height = self.draw_tiled(group, Rect::new(x, top, width, 0.0), is_alone);
                self.y = self.y.max(top + height + GAP);
                x += width + if self.tiling.is_named { 4.0 } else { 2.0 * GAP };
            }
            if !group.nodes.is_empty() {
                self.draw_cards(group, left);
                (x, top) = (left, self.y);
            }
        }
    }

    /// A whole number of tiles, or of halves of the room, so that groups line up.
    fn width_of(&self, group: &NodeGroup, room: f32) -> f32 {
        let (tiling, count) = (&self.tiling, group.tiles.len());
        let words = strong_width(&title(group)).max(text_width(&group.hardware) - GAP);
        if tiling.is_named {
            let columns = count.max(libm::ceilf(words / tiling.pitch.0) as usize);
            return tiling.width(columns.min(tiling.columns(room))).min(room);
        }
        let half = room / 2.0 - GAP;
        if words <= half && count <= 3 * tiling.columns(half) {
            half
        } else {
            room
        }
    }

    /// Returns the height that it takes.
    fn draw_tiled(&mut self, group: &NodeGroup, area: Rect, is_alone: bool) -> f32 {
        let (title, mut y) = (title(group), area.y);
        let mut lines = Vec::from([(&title, Type::STRONG), (&group.hardware, Type::QUIET)]);
        lines.extend((!self.tiling.is_named).then_some((&group.names, Type::QUIET)));
        let term = Term::new(Field::Node, &group.names).written();
        self.canvas
            .group(Target::Filter(&term), &group.names, |canvas| {
                // Neighbours keep their captions' lines alike, so that their tiles are level.
                let mut x = area.x;
                for (text, style) in lines {
                    if x > area.x && (!is_alone || x + text_width(text) > area.x + area.width) {
                        (x, y) = (area.x, y + LINE);
                    }
                    for (place, line) in wrapped(text, area.width + GAP).enumerate() {
                        y += if place > 0 { LINE } else { 0.0 };
                        canvas.text((x, y + LINE / 2.0), area.width + GAP, line, style);
                    }
                    x += GAP
                        + if x == area.x {
                            strong_width(text)
                        } else {
                            text_width(text)
                        };
                }
            });
        let tiles = Rect {
            y: y + LINE + 3.0,
            ..area
        };
        tiles.y - area.y + self.tiling.draw(&mut self.canvas, &group.tiles, tiles)
    }

    fn draw_caption(&mut self, left: f32, name: &str, details: &str) {
        let room = self.right - left;
        let mut middle = self.y + CAPTION / 2.0 - 2.0;
        self.canvas.text((left, middle), room, name, Type::STRONG);
        let beside = strong_width(name) + GAP / 2.0;
        if beside + text_width(details) <= room {
            self.canvas
                .text((left + beside, middle), room, details, Type::QUIET);
        } else {
            for line in wrapped(details, room) {
                (middle, self.y) = (middle + LINE, self.y + LINE);
                self.canvas.text((left, middle), room, line, Type::QUIET);
            }
        }
        self.y += CAPTION;
    }

    fn draw_cards(&mut self, group: &NodeGroup, left: f32) {
        let (mut x, mut top) = (left, self.y);
        for node in &group.nodes {
            let card = Card::lay_out(node, self.core_pitch, self.right - left);
            if x > left && x + card.width > self.right {
                (x, top) = (left, self.y);
            }
            card.draw(&mut self.canvas, (x, top), self.focus);
            x += card.width + GAP;
            self.y = self.y.max(top + card.height + GAP);
        }
    }
}
