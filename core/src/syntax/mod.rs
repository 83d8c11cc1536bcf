//! Text to model, with diagnostics, and edits back to text.

use crate::model::scenario::Scenario;

/// Reads a scenario. A bad line gets a diagnostic, and the rest still counts.
pub fn parse(_text: &str) -> Scenario {
    todo!()
}
