//! Colours, fills and outlines.

use core::fmt;

use crate::view::{Mark, NodeStatus};

/// The colour of the text around the drawing.
pub const INK: &str = "currentColor";
/// For text on a job's colour.
pub const DARK_INK: &str = "#14171f";
pub const HATCHING: &str = "url(#slurmscope-hatching)";
pub const ACCENT: &str = "#6673f5";
const GOOD: &str = "#22a06b";
const WARNING: &str = "#d9912b";
const OFF: &str = "#858b98";
const BAD: &str = "#e5534b";

/// Neighbours differ in hue and in lightness, as jobs with neighbouring ids often run side by side.
pub const JOB_COLOURS: [&str; 10] = [
    "#c9b08a", "#6ea8f0", "#58c9a5", "#f2a93f", "#b494f0", "#f0839a", "#5cc4e0", "#aec94f",
    "#f08f62", "#dc8fdc",
];

/// The colour that a job has in every view.
pub fn job_colour(job: &str) -> &'static str {
    let numbers = job.split(|c: char| !c.is_ascii_digit());
    let last_digits = numbers.filter_map(|number| number.bytes().last());
    let sum: usize = last_digits.map(|digit| usize::from(digit - b'0')).sum();
    JOB_COLOURS[sum % JOB_COLOURS.len()]
}

#[derive(Clone, Copy, Default)]
pub struct Paint {
    fill: Option<(&'static str, f32)>,
    stroke: Option<(&'static str, f32, f32)>,
    dashed: bool,
}

impl Paint {
    pub const FREE: Self = Self::fill(INK, 0.11);
    /// A job that doesn't pass the filter.
    pub const FADED: Self = Self::fill(INK, 0.24);
    pub const SYSTEM: Self = Self::fill(HATCHING, 1.0);
    pub const CHOSEN: Self = Self::outline(INK, 0.9, 1.5);

    pub const fn fill(colour: &'static str, opacity: f32) -> Self {
        Self {
            fill: Some((colour, opacity)),
            stroke: None,
            dashed: false,
        }
    }

    pub const fn outline(colour: &'static str, opacity: f32, width: f32) -> Self {
        Self {
            fill: None,
            stroke: Some((colour, opacity, width)),
            dashed: false,
        }
    }

    pub fn job(job: &str) -> Self {
        Self::fill(job_colour(job), 1.0)
    }

    pub const fn edged(self, edge: Self) -> Self {
        Self {
            stroke: edge.stroke,
            ..self
        }
    }

    pub const fn dashed(self) -> Self {
        Self {
            dashed: true,
            ..self
        }
    }

    /// The outline of a node that the stage on screen has kept.
    pub fn of_mark(mark: Mark) -> Option<Self> {
        match mark {
            Mark::RuledOut => None,
            Mark::Usable => Some(Self::outline(INK, 0.55, 1.5)),
            Mark::Fits => Some(Self::outline(GOOD, 1.0, 2.0)),
            Mark::Chosen => Some(Self::outline(ACCENT, 1.0, 2.5)),
        }
    }
}

/// The colour of a state that keeps ordinary jobs off a node.
pub fn status_colour(status: NodeStatus) -> Option<&'static str> {
    match status {
        NodeStatus::Idle | NodeStatus::Mixed | NodeStatus::Full => None,
        NodeStatus::Planned | NodeStatus::Reserved => Some(ACCENT),
        NodeStatus::Drained | NodeStatus::Completing => Some(WARNING),
        NodeStatus::PoweredDown => Some(OFF),
        NodeStatus::Booting => Some(GOOD),
        NodeStatus::Down => Some(BAD),
    }
}

impl fmt::Display for Paint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fill {
            Some((colour, opacity)) => write!(out, r#"fill="{colour}" fill-opacity="{opacity}""#)?,
            None => out.write_str(r#"fill="none""#)?,
        }
        if let Some((colour, opacity, width)) = self.stroke {
            write!(
                out,
                r#" stroke="{colour}" stroke-opacity="{opacity}" stroke-width="{width}""#
            )?;
        }
        if self.dashed {
            out.write_str(r#" stroke-dasharray="4 3""#)?;
        }
        Ok(())
    }
}
