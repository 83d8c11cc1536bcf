//! The reducer's part for the lint panel.

use slurmscope::api::LintReport;
use slurmscope_engine::protocol::Request;

use super::{Effect, State, Tool};

#[derive(Default)]
pub struct Lint {
    /// The release that was picked, or empty.
    pub release: String,
    /// `None` until the panel is first opened.
    pub report: Option<Result<LintReport, String>>,
}

impl State {
    /// The release that was picked, while it is newer than the scenario's.
    pub fn upgrade(&self) -> Option<&str> {
        Some(self.lint.release.as_str()).filter(|release| **release > *self.document.release)
    }

    /// The engine lints only while the panel is open.
    pub(super) fn want_lint(&self) -> Vec<Effect> {
        let request = Request::Lint(self.upgrade().map(str::to_owned));
        Vec::from_iter((self.tool == Tool::Lint).then_some(Effect::Send(request)))
    }
}
