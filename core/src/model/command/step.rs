//! The `srun` lines of a batch script.

use super::JobOptions;
use crate::model::span::Span;

#[derive(Clone, Debug, Default)]
pub struct JobStep {
    /// The word `srun`.
    pub span: Span,
    pub options: JobOptions,
    /// `--exact`, or `--exclusive`, which implies it.
    pub exact: bool,
    pub overlap: bool,
    /// It ends in `&`, so the script goes on while it runs.
    pub in_background: bool,
    /// A `wait` comes between the step before it and this one.
    pub follows_wait: bool,
    /// How often the loops around it start it.
    pub times: u32,
    /// An option's value comes from the shell, so that nothing is known of the step.
    pub is_unread: bool,
}
