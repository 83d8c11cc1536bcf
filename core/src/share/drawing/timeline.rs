//! Nodes against time, with a bar for each job, plan and reservation.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use super::axis::Axis;
use super::canvas::{CHARACTER, Canvas, Rect, Target, Type};
use super::paint::{ACCENT, HATCHING, INK, Paint, job_colour};
use crate::view::{Bar, BarKind, Focus, Timeline};

const ABOVE: f32 = 18.0;
const BELOW: f32 = 22.0;
const LINE: f32 = 13.0;

/// Draws the timeline `width` pixels wide.
pub fn timeline_svg(timeline: &Timeline, focus: &Focus, width: u32) -> String {
    let width = width.max(200) as f32;
    let nodes = timeline
        .lanes
        .iter()
        .map(|lane| lane.count)
        .sum::<u32>()
        .max(1) as f32;
    let longest = timeline
        .lanes
        .iter()
        .map(|lane| lane.names.chars().count())
        .max();
    let gutter = (longest.unwrap_or(0) as f32 * CHARACTER + 10.0).clamp(24.0, width / 3.0);
    // Many jobs on a node need a taller lane.
    let is_shared = timeline.bars.len() as f32 > 8.0 * nodes;
    let height =
        (nodes * if is_shared { 44.0 } else { 24.0 }).clamp(nodes.clamp(4.5, 6.0) * 32.0, 400.0);
    let plot = Rect::new(gutter, ABOVE, width - gutter - 2.0, height);
    let chart = Chart {
        axis: Axis {
            from: timeline.from,
            to: timeline.to,
            plot,
        },
        node_height: height / nodes,
        focus,
    };
    let mut canvas = Canvas::default();
    chart.draw_lanes(&mut canvas, timeline);
    chart.axis.draw(&mut canvas);
    canvas.plot(plot);
    canvas.overlay(|canvas| chart.draw_crowd(canvas, timeline));
    chart.draw_bars(&mut canvas, &timeline.bars);
    if (timeline.from..=timeline.to).contains(&timeline.now) {
        canvas.overlay(|canvas| chart.draw_now(canvas, chart.axis.x(timeline.now)));
    }
    canvas.finish(
        width,
        ABOVE + height + BELOW,
        "Timeline of the jobs on each node",
    )
}

struct Chart<'a> {
    axis: Axis,
    node_height: f32,
    focus: &'a Focus,
}

impl Chart<'_> {
    fn draw_lanes(&self, canvas: &mut Canvas, timeline: &Timeline) {
        let plot = self.axis.plot;
        let (mut top, mut last_label) = (plot.y, f32::MIN);
        for lane in &timeline.lanes {
            let rect = Rect::new(
                plot.x,
                top,
                plot.width,
                lane.count as f32 * self.node_height,
            );
            let middle = top + rect.height / 2.0;
            let chosen = self.focus.node.as_ref() == Some(&lane.names);
            let target = if lane.count == 1 {
                Target::Node(&lane.names)
            } else {
                Target::Nothing
            };
            canvas.group(target, &lane.names, |canvas| {
                let ground = if chosen {
                    Paint::fill(ACCENT, 0.18)
                } else {
                    Paint::fill(INK, 0.035)
                };
                canvas.rect(trimmed(rect), 0.0, ground);
                if middle - last_label >= LINE {
                    let style = if chosen { Type::STRONG } else { Type::QUIET };
                    let end = (plot.x - 7.0, middle);
                    canvas.name(end, plot.x - 7.0, &lane.names, style.anchored("end"));
                    last_label = middle;
                }
            });
            top += rect.height;
        }
    }

    /// The jobs that have no bar, in four shades.
    fn draw_crowd(&self, canvas: &mut Canvas, timeline: &Timeline) {
        let mut shades: [Vec<Rect>; 4] = Default::default();
        let (plot, mut top) = (self.axis.plot, self.axis.plot.y);
        for (lane, slices) in timeline.lanes.iter().zip(&timeline.crowd) {
            let row = Rect::new(
                plot.x,
                top,
                plot.width,
                lane.count as f32 * self.node_height,
            );
            let (mut done, edge) = (0, |slice: usize| slice as f32 / slices.len() as f32);
            for run in slices.chunk_by(|one, next| one.div_ceil(25) == next.div_ceil(25)) {
                if let Some(shade) = usize::from(run[0].div_ceil(25)).checked_sub(1) {
                    shades[shade].push(trimmed(row).across(edge(done), edge(done + run.len())));
                }
                done += run.len();
            }
            top += row.height;
        }
        for (rects, opacity) in shades.into_iter().zip([0.08, 0.16, 0.24, 0.32]) {
            canvas.rects(rects, 0.0, Paint::fill(INK, opacity));
        }
    }

    fn rects(&self, bar: &Bar) -> Vec<Rect> {
        let left = self.axis.x(bar.start);
        let width = self.axis.x(bar.end.unwrap_or(self.axis.to)) - left;
        let band = |&(top, bottom): &(f32, f32)| {
            let y = self.axis.plot.y + top * self.node_height;
            let height = (bottom - top) * self.node_height;
            trimmed(Rect::new(left, y, width.max(1.0), height.max(0.5)))
        };
        // On a large cluster, a gap of less than a pixel would only add to the page's work.
        let mut bands = bar.bands.clone();
        bands.dedup_by(|next, last| {
            let touches = (next.0 - last.1) * self.node_height < 1.0 && self.node_height < 1.0;
            if touches {
                last.1 = next.1;
            }
            touches
        });
        bands.iter().map(band).collect()
    }

    fn draw_bars(&self, canvas: &mut Canvas, bars: &[Bar]) {
        // A running job is two bars, its past and its limit. The roomier one gets the label.
        let mut labels: BTreeMap<(bool, &str), (&Bar, Rect)> = BTreeMap::new();
        let mut chosen = Vec::new();
        let area = |rect: &Rect| rect.width * rect.height.min(2.0 * LINE);
        for bar in bars {
            let rects = self.rects(bar);
            let target = bar.job.as_deref().map_or(Target::Nothing, Target::Job);
            canvas.group(target, &bar.description, |canvas| {
                let is_thin = rects.iter().all(|rect| rect.height < 3.0);
                canvas.rects(rects.iter().copied(), 3.0, paint(bar, is_thin));
                if matches!(bar.kind, BarKind::Suspended | BarKind::Preempted) {
                    canvas.rects(rects.iter().copied(), 3.0, Paint::SYSTEM);
                }
            });
            for rect in rects
                .iter()
                .filter(|rect| rect.height >= LINE - 2.0 && !bar.is_faded)
            {
                let best = labels
                    .entry((bar.kind == BarKind::Preempted, &bar.label))
                    .or_insert((bar, *rect));
                if area(rect) > area(&best.1) {
                    *best = (bar, *rect);
                }
            }
            if bar.job.is_some() && bar.job == self.focus.job {
                chosen.push((bar.kind, rects));
            }
        }
        canvas.overlay(|canvas| {
            for (kind, rects) in chosen {
                let planned = kind == BarKind::Plan;
                let edge = if planned {
                    Paint::CHOSEN.dashed()
                } else {
                    Paint::CHOSEN
                };
                canvas.rects(rects, 3.0, edge);
            }
            for (bar, rect) in labels.into_values() {
                draw_label(canvas, bar, rect);
            }
        });
    }

    fn draw_now(&self, canvas: &mut Canvas, x: f32) {
        let plot = self.axis.plot;
        let line = Rect::new(x - 0.75, plot.y - 4.0, 1.5, plot.height + 4.0);
        canvas.rect(line, 0.0, Paint::fill(INK, 0.9));
        let label = (x.min(plot.x + plot.width - 12.0), 6.0);
        canvas.text(label, 30.0, "now", Type::STRONG.anchored("middle"));
    }
}

/// Leaves a seam between neighbours that are tall enough for one.
fn trimmed(rect: Rect) -> Rect {
    let seam = if rect.height < 4.0 {
        0.0
    } else {
        (rect.height / 14.0).clamp(0.4, 1.5)
    };
    Rect {
        y: rect.y + seam,
        height: rect.height - 2.0 * seam,
        ..rect
    }
}

/// An outline would be all that is seen of a thin bar.
fn paint(bar: &Bar, is_thin: bool) -> Paint {
    let colour = bar.job.as_deref().map_or(ACCENT, job_colour);
    let edge = if is_thin {
        Paint::default()
    } else {
        Paint::outline(colour, 1.0, 1.0)
    };
    match bar.kind {
        BarKind::Plan if bar.is_faded => Paint::outline(INK, 0.2, 1.0).dashed(),
        _ if bar.is_faded => Paint::fill(INK, 0.1),
        BarKind::Plan if is_thin => Paint::fill(colour, 0.3),
        BarKind::Reservation => Paint::fill(HATCHING, 0.6).edged(edge),
        BarKind::Unavailable => Paint::SYSTEM,
        BarKind::PoweredDown => Paint::fill(HATCHING, 0.35),
        BarKind::Configuring => Paint::fill(colour, 0.25).edged(edge),
        BarKind::Finished | BarKind::Preempted | BarKind::Suspended => Paint::fill(colour, 0.4),
        BarKind::Running => Paint::fill(colour, 1.0).edged(edge),
        BarKind::Limit => Paint::fill(colour, 0.45).edged(edge),
        BarKind::Plan => Paint::fill(colour, 0.13)
            .edged(Paint::outline(colour, 1.0, 1.5))
            .dashed(),
    }
}

/// Writes the longest wording that fits.
fn draw_label(canvas: &mut Canvas, bar: &Bar, rect: Rect) {
    let label = &bar.label;
    let (full, short) = match bar.kind {
        BarKind::Reservation => (format!("reservation {label}"), label.clone()),
        BarKind::Unavailable | BarKind::PoweredDown => (label.clone(), label.clone()),
        BarKind::Configuring => (format!("job {label}, configuring"), format!("job {label}")),
        BarKind::Plan => (format!("job {label}, planned"), format!("job {label}")),
        BarKind::Preempted => (format!("job {label}, preempted"), format!("job {label}")),
        BarKind::Suspended => (format!("job {label}, suspended"), format!("job {label}")),
        _ => (format!("job {label}"), label.clone()),
    };
    let room = rect.width - 8.0;
    let fits = |text: &&String| text.chars().count() as f32 * CHARACTER <= room;
    if let Some(text) = [&full, &short, label].into_iter().find(fits) {
        let style = if bar.kind == BarKind::Running {
            Type::ON_JOB
        } else {
            Type::STRONG
        };
        // Jobs fill a node from the top, so a plan over them is clearest at the bottom.
        let inset = rect.height.min(2.5 * LINE) / 2.0;
        let middle = rect.y
            + if bar.kind == BarKind::Plan {
                rect.height - inset
            } else {
                inset
            };
        canvas.text((rect.x + 7.0, middle), room + 1.0, text, style);
    }
}
