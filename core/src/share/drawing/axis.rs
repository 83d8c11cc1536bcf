//! The time axis.

use alloc::{
    format,
    string::{String, ToString},
};

use super::canvas::{Canvas, Rect, Type};
use super::paint::{INK, Paint};
use crate::model::time::Instant;
use crate::view::Seconds;

const MINUTE: Seconds = 60;
const HOUR: Seconds = 60 * MINUTE;
const DAY: Seconds = 24 * HOUR;
const TICK_ROOM: f32 = 68.0;
const ROUND_STEPS: [Seconds; 14] = [
    10,
    30,
    MINUTE,
    5 * MINUTE,
    10 * MINUTE,
    15 * MINUTE,
    30 * MINUTE,
    HOUR,
    2 * HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
];

/// Lays a stretch of time across a plot.
pub struct Axis {
    pub from: Seconds,
    pub to: Seconds,
    pub plot: Rect,
}

impl Axis {
    fn span(&self) -> Seconds {
        self.to.saturating_sub(self.from).max(1)
    }

    /// Moments outside the stretch lie on its edges.
    pub fn x(&self, moment: Seconds) -> f32 {
        let passed = moment.saturating_sub(self.from).clamp(0, self.span());
        self.plot.x + self.plot.width * (passed as f32 / self.span() as f32)
    }

    /// Draws grid lines through the plot, and their times below it.
    pub fn draw(&self, canvas: &mut Canvas) {
        let least = self.span() / ((self.plot.width / TICK_ROOM) as Seconds).max(1);
        let round = ROUND_STEPS.into_iter().find(|&step| step >= least);
        let step = round.unwrap_or((least / (7 * DAY) + 1).saturating_mul(7 * DAY));
        let first = self.from.saturating_add(step - 1).div_euclid(step);
        for tick in (first..=self.to.div_euclid(step)).map(|count| count * step) {
            let x = self.x(tick);
            let line = Rect::new(x, self.plot.y, 1.0, self.plot.height + 4.0);
            canvas.rect(line, 0.0, Paint::fill(INK, 0.09));
            let near_edge = x > self.plot.x + self.plot.width - TICK_ROOM / 2.5;
            let style = Type::QUIET.anchored(if near_edge { "end" } else { "middle" });
            let below = self.plot.y + self.plot.height + 13.0;
            canvas.text((x, below), TICK_ROOM, &tick_label(tick), style);
        }
    }
}

fn tick_label(tick: Seconds) -> String {
    const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
    let (day, time) = (tick.div_euclid(DAY), tick.rem_euclid(DAY));
    let clock = format!("{:02}:{:02}", time / HOUR, time % HOUR / MINUTE);
    let weekday = WEEKDAYS[day.rem_euclid(7) as usize];
    match (time, day) {
        (0, 0..7) => weekday.into(),
        (0, _) => {
            let moment = Instant(tick).to_string();
            let date = moment.get("2035-".len().."2035-01-31".len());
            format!("{weekday} {}", date.unwrap_or_default())
        }
        _ if time % MINUTE == 0 => clock,
        _ => format!("{clock}:{:02}", time % MINUTE),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_outside_the_first_week_have_dates() {
        let labels = [-DAY, -HOUR, DAY, 9 * DAY].map(tick_label);
        assert_eq!(labels, ["Sun 12-31", "23:00", "Tue", "Wed 01-10"]);
    }
}
