//! The crate's public calls: a scenario's text goes in, and plain data comes out.

mod printed;
mod reading;
mod session;

use alloc::format;
use alloc::string::String;

pub use printed::{Printed, replay};

use crate::model::release::Release;
pub use crate::share::link::{Link, LinkError};
pub use crate::view::{Diagnostic, Place, Severity};

/// The scenario as played by another release of Slurm, such as `25.11.7`. Its lines keep their numbers.
pub fn with_release(scenario: &str, release: &str) -> Result<String, String> {
    let release = Release::parse(release).ok_or_else(|| {
        format!(
            "'{release}' is not a release such as {}",
            Release::REFERENCE
        )
    })?;
    let gap = if scenario.is_empty() || scenario.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    Ok(format!(
        "{scenario}{gap}-- playground --\nRelease={release}\n"
    ))
}

#[doc(hidden)]
pub mod app {
    //! What only Slurmscope's own app needs. None of it is promised.

    pub use super::session::{FixSearch, Session};
    pub use crate::view::*;
}
