//! The cluster map: groups of like nodes, under their switches or blocks.

use alloc::{format, string::String, vec::Vec};

use super::canvas::{CHARACTER, Canvas, Rect, Type};
use super::card::Card;
use super::paint::{INK, Paint};
use super::tiles::draw_tiles;
use crate::view::{ClusterMap, Focus, NodeGroup, Switch};

const MARGIN: f32 = 2.0;
const CAPTION: f32 = 22.0;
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
        tile_pitch: tile_pitch(map),
    };
    sheet.draw_topology(map);
    sheet.draw_groups(map, None, MARGIN);
    let description = format!(
        "Map of {} nodes, with {} of {} CPUs in use",
        map.nodes, map.cpus.used, map.cpus.total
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

fn tile_pitch(map: &ClusterMap) -> f32 {
    match map
        .groups
        .iter()
        .map(|group| group.tiles.len())
        .sum::<usize>()
    {
        0..=250 => 20.0,
        251..=700 => 15.0,
        _ => 11.0,
    }
}

/// A drawing that grows downwards.
struct Sheet<'a> {
    canvas: Canvas,
    focus: &'a Focus,
    right: f32,
    y: f32,
    core_pitch: f32,
    tile_pitch: f32,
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
        for group in map
            .groups
            .iter()
            .filter(|group| group.switch.as_ref() == switch)
        {
            let mut details = group.hardware.clone();
            if !group.partitions.is_empty() {
                details += &format!(" · in {}", group.partitions.join(", "));
            }
            self.draw_caption(left, &group.names, &details);
            if !group.tiles.is_empty() {
                let area = Rect::new(left, self.y, self.right - left, 0.0);
                let pitch = self.tile_pitch;
                self.y += draw_tiles(&mut self.canvas, &group.tiles, area, pitch, self.focus) + GAP;
            }
            self.draw_cards(group, left);
        }
    }

    fn draw_caption(&mut self, left: f32, name: &str, details: &str) {
        let middle = self.y + CAPTION / 2.0 - 2.0;
        let room = self.right - left;
        let name_room = (name.chars().count() as f32 * CHARACTER + 1.0).min(room / 2.0);
        self.canvas
            .text((left, middle), name_room, name, Type::STRONG);
        let start = (left + name_room + GAP, middle);
        self.canvas
            .text(start, room - name_room, details, Type::QUIET);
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
