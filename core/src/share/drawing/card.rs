//! One node with its sockets, cores, devices and memory.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use super::canvas::{CHARACTER, Canvas, Rect, Target, Type, share, strong_width};
use super::paint::{INK, Paint, status_colour};
use crate::view::{Device, Focus, Mark, Node, Pool, Socket};

const PADDING: f32 = 8.0;
const HEADING: f32 = 26.0;
const SOCKET_PADDING: f32 = 3.0;
const SOCKET_GAP: f32 = 5.0;
const DEVICE_WIDTH: f32 = 22.0;
const DEVICE_HEIGHT: f32 = 15.0;
const METER: f32 = 15.0;

/// Where a node's parts lie, from the card's top left corner.
pub struct Card<'a> {
    node: &'a Node,
    pub width: f32,
    pub height: f32,
    sockets: Vec<Rect>,
    cores: Vec<Rect>,
    devices: Vec<(&'a Device, Rect)>,
    meters: Vec<(&'a str, &'a Pool, Rect)>,
}

impl<'a> Card<'a> {
    /// `pitch` is the distance from one core to the next.
    pub fn lay_out(node: &'a Node, pitch: f32, room: f32) -> Self {
        let mut card = Self {
            node,
            width: (strong_width(&node.name) + 8.0 * CHARACTER + 2.0 * PADDING).min(room),
            height: HEADING,
            sockets: Vec::new(),
            cores: Vec::new(),
            devices: Vec::new(),
            meters: Vec::new(),
        };
        card.lay_out_sockets(pitch, room.min(420.0) - PADDING);
        let inner = card.width - 2.0 * PADDING;
        let loose = |device: &&Device| device.index.is_some() && own_socket(device).is_none();
        let loose = node.devices.iter().filter(loose);
        card.height += card.lay_out_devices(loose, (PADDING, card.height), inner);
        let counted = node.devices.iter().filter(|device| device.index.is_none());
        let counted = counted.map(|device| (device.name.as_str(), &device.pool));
        for (name, pool) in counted.chain(node.memory.iter().map(|pool| ("mem", pool))) {
            let rect = Rect::new(PADDING, card.height, inner, METER);
            card.meters.push((name, pool, rect));
            card.height += METER;
        }
        card.height += PADDING / 2.0;
        card
    }

    fn lay_out_sockets(&mut self, pitch: f32, right_edge: f32) {
        let (mut x, mut top) = (PADDING, HEADING);
        for (number, socket) in (0..).zip(&self.node.sockets) {
            let columns = columns(socket);
            let inner = (columns as f32 * pitch - 2.0).max(DEVICE_WIDTH - 2.0);
            let width = inner + 2.0 * SOCKET_PADDING;
            if x > PADDING && x + width > right_edge {
                (x, top) = (PADDING, self.height);
            }
            let (left, first) = (x + SOCKET_PADDING, top + SOCKET_PADDING);
            self.cores.extend((0..socket.cores.len()).map(|core| {
                let (column, row) = ((core % columns) as f32, (core / columns) as f32);
                Rect::new(
                    left + column * pitch,
                    first + row * pitch,
                    pitch - 2.0,
                    pitch - 2.0,
                )
            }));
            let mut bottom = first + socket.cores.len().div_ceil(columns) as f32 * pitch;
            let bound = |device: &&Device| own_socket(device) == Some(number);
            let bound = self.node.devices.iter().filter(bound);
            bottom += self.lay_out_devices(bound, (left, bottom), inner);
            let height = bottom - 2.0 + SOCKET_PADDING - top;
            self.sockets.push(Rect::new(x, top, width, height));
            self.width = self.width.max(x + width + PADDING);
            self.height = self.height.max(top + height + SOCKET_GAP);
            x += width + SOCKET_GAP;
        }
    }

    /// Returns the height that they take.
    fn lay_out_devices(
        &mut self,
        devices: impl Iterator<Item = &'a Device>,
        (x, y): (f32, f32),
        room: f32,
    ) -> f32 {
        let columns = (((room + 2.0) / DEVICE_WIDTH) as usize).max(1);
        let before = self.devices.len();
        self.devices
            .extend(devices.enumerate().map(|(place, device)| {
                let left = x + (place % columns) as f32 * DEVICE_WIDTH;
                let top = y + (place / columns) as f32 * (DEVICE_HEIGHT + 2.0);
                (
                    device,
                    Rect::new(left, top, DEVICE_WIDTH - 2.0, DEVICE_HEIGHT),
                )
            }));
        (self.devices.len() - before).div_ceil(columns) as f32 * (DEVICE_HEIGHT + 2.0)
    }

    pub fn draw(&self, canvas: &mut Canvas, corner: (f32, f32), focus: &Focus) {
        let node = self.node;
        let tip = format!(
            "{}: {}, {} of {} CPUs in use",
            node.name, node.state, node.cpus.used, node.cpus.total
        );
        let mut pen = Pen {
            corner,
            jobs: BTreeMap::new(),
        };
        canvas.group(Target::Node(&node.name), &tip, |canvas| {
            canvas.faded(node.mark == Some(Mark::RuledOut), |canvas| {
                self.draw_frame(canvas, &pen, focus);
                self.draw_cores(canvas, &mut pen);
                self.draw_pools(canvas, &mut pen);
                pen.draw_jobs(canvas, focus, &node.faded_jobs);
                canvas.overlay(|canvas| self.draw_device_numbers(canvas, &pen));
            });
        });
    }

    fn draw_frame(&self, canvas: &mut Canvas, pen: &Pen<'_>, focus: &Focus) {
        let node = self.node;
        let frame = pen.place(Rect::new(0.0, 0.0, self.width, self.height));
        let colour = status_colour(node.status);
        let chosen = (focus.node.as_ref() == Some(&node.name)).then_some(Paint::CHOSEN);
        let edge = node.mark.and_then(Paint::of_mark).or(chosen);
        let plain = colour.map_or(Paint::outline(INK, 0.13, 1.0), |c| {
            Paint::outline(c, 0.6, 1.0)
        });
        let ground = colour.map_or(Paint::fill(INK, 0.02), |colour| Paint::fill(colour, 0.08));
        canvas.rect(frame, 8.0, ground.edged(edge.unwrap_or(plain)));

        let note = heading_note(node);
        let middle = frame.y + HEADING / 2.0 + 1.0;
        let room = self.width - 2.0 * PADDING;
        let note_room = (note.chars().count() as f32 * CHARACTER).min(8.0 * CHARACTER) + 1.0;
        let right = (frame.x + self.width - PADDING, middle);
        canvas.text(right, note_room, &note, Type::QUIET.anchored("end"));
        let left = (frame.x + PADDING, middle);
        canvas.name(left, room - note_room + 2.0, &node.name, Type::STRONG);
        let sockets = self.sockets.iter().map(|&socket| pen.place(socket));
        canvas.rects(sockets, 5.0, Paint::outline(INK, 0.14, 1.0));
    }

    fn draw_cores(&self, canvas: &mut Canvas, pen: &mut Pen<'a>) {
        let (mut free, mut system) = (Vec::new(), Vec::new());
        let cores = self.node.sockets.iter().flat_map(|socket| &socket.cores);
        for (core, &rect) in cores.zip(&self.cores) {
            let rect = pen.place(rect);
            let rows = core.jobs.len().max(self.node.rows as usize).max(1) as u64;
            if core.system {
                system.push(rect);
            } else if (core.jobs.len() as u64) < rows {
                free.push(rect);
            }
            for (row, job) in (0..).zip(&core.jobs) {
                pen.give(job, rect.down(share(row, rows), share(row + 1, rows)));
            }
        }
        canvas.rects(free, 3.0, Paint::FREE);
        if !system.is_empty() {
            canvas.group(Target::Nothing, "Kept for the system", |canvas| {
                canvas.rects(
                    system,
                    3.0,
                    Paint::SYSTEM.edged(Paint::outline(INK, 0.25, 0.5)),
                );
            });
        }
    }

    fn draw_pools(&self, canvas: &mut Canvas, pen: &mut Pen<'a>) {
        for &(device, rect) in &self.devices {
            let rect = pen.place(rect);
            let tip = format!("{} {}", device.name, device.index.unwrap_or_default());
            pen.pool(canvas, &device.pool, rect, &tip);
        }
        for &(name, pool, rect) in &self.meters {
            let rect = pen.place(rect);
            let label = (name.chars().count() as f32 * CHARACTER + 1.0).min(rect.width / 2.0);
            canvas.text(
                (rect.x, rect.y + METER / 2.0 - 1.0),
                label,
                name,
                Type::QUIET,
            );
            let bar = rect
                .across((label + 10.0) / rect.width, 1.0)
                .down(0.25, 0.7);
            let used: u64 = pool.parts.iter().map(|part| part.amount).sum();
            let unit = if name == "mem" { " MB" } else { "" };
            let tip = format!("{name}: {used} of {}{unit} in use", pool.total);
            pen.pool(canvas, pool, bar, &tip);
        }
    }

    fn draw_device_numbers(&self, canvas: &mut Canvas, pen: &Pen<'_>) {
        for &(device, rect) in &self.devices {
            let rect = pen.place(rect);
            let initial = device.name.chars().next().unwrap_or(' ');
            let label = format!("{initial}{}", device.index.unwrap_or_default());
            let style = if device.pool.parts.is_empty() {
                Type::QUIET
            } else {
                Type::ON_JOB
            };
            let centre = (rect.x + rect.width / 2.0, rect.y + rect.height / 2.0 - 0.5);
            canvas.text(centre, DEVICE_WIDTH, &label, style.anchored("middle"));
        }
    }
}

/// Gathers each job's pieces of a card, so that a job is one shape.
struct Pen<'a> {
    corner: (f32, f32),
    jobs: BTreeMap<&'a str, Vec<Rect>>,
}

impl<'a> Pen<'a> {
    fn place(&self, rect: Rect) -> Rect {
        Rect {
            x: rect.x + self.corner.0,
            y: rect.y + self.corner.1,
            ..rect
        }
    }

    fn give(&mut self, job: &'a str, rect: Rect) {
        self.jobs.entry(job).or_default().push(rect);
    }

    fn pool(&mut self, canvas: &mut Canvas, pool: &'a Pool, rect: Rect, tip: &str) {
        canvas.group(Target::Nothing, tip, |canvas| {
            canvas.rect(rect, 3.0, Paint::FREE);
            if pool.system > 0 {
                let kept = rect.across(1.0 - share(pool.system, pool.total), 1.0);
                canvas.rect(kept, 0.0, Paint::SYSTEM);
            }
        });
        let mut used = 0;
        for part in pool.parts.iter().filter(|part| part.amount > 0) {
            let from = share(used, pool.total);
            used = used.saturating_add(part.amount);
            self.give(&part.job, rect.across(from, share(used, pool.total)));
        }
    }

    fn draw_jobs(&self, canvas: &mut Canvas, focus: &Focus, faded: &[String]) {
        for (&job, rects) in &self.jobs {
            let is_faded = faded.iter().any(|other| other == job);
            let mut paint = if is_faded {
                Paint::FADED
            } else {
                Paint::job(job)
            };
            if focus.job.as_deref() == Some(job) {
                paint = paint.edged(Paint::CHOSEN);
            }
            canvas.group(Target::Job(job), &format!("Job {job}"), |canvas| {
                canvas.rects(rects.iter().copied(), 3.0, paint);
            });
        }
    }
}

/// A device is drawn inside its socket if it has just one.
fn own_socket(device: &Device) -> Option<u32> {
    match (device.index, device.sockets.as_slice()) {
        (Some(_), &[socket]) => Some(socket),
        _ => None,
    }
}

/// About twice as many columns as rows, and no ragged last row where that can be helped.
fn columns(socket: &Socket) -> usize {
    let cores = socket.cores.len().max(1);
    if cores <= 4 {
        return cores.min(2 + usize::from(cores == 3));
    }
    let least = (2 * cores).isqrt().min(16);
    let even = (least..=least + 3).find(|&columns| cores.is_multiple_of(columns));
    even.unwrap_or(least)
}

fn heading_note(node: &Node) -> String {
    if status_colour(node.status).is_some() {
        let word = node.state.split([' ', ':', ',']).next();
        String::from(word.unwrap_or_default())
    } else if node.rows > 1 {
        format!("{} rows", node.rows)
    } else {
        format!("{}/{}", node.cpus.used, node.cpus.total)
    }
}
