//! What the app and the command line need besides [`api`](crate::api): sessions, frames and edits.
//!
//! None of it is promised to other programs, and it changes from release to release.

mod asking;
mod comparing;
mod editing;
mod frame;
mod outline;
mod overview;
mod printed;
mod progress;
mod puzzle;
mod question;
pub(crate) mod reading;
mod script;
mod session;
mod shape;
mod shrink;
mod startup;
pub mod sweep;

pub use self::asking::why;
pub use self::comparing::{NoiseReplays, diff, history, job_records, played_on};
pub use self::editing::*;
pub use self::overview::overview;
pub use self::printed::{Printed, expand, replay};
pub use self::progress::Watcher;
pub use self::puzzle::puzzle;
pub use self::script::{choices, try_script};
pub use self::session::{FixSearch, Session};
pub use self::shrink::{Shrink, ShrinkProgress, Shrunk, lesson_about};
pub use self::startup::configuration_faults;
pub use crate::explain::overview::QueueSurvey;
pub use crate::import::live;
pub use crate::judge::lesson::{Goal, Lesson, Prediction, PuzzleId, Verdict, lesson_key};
pub use crate::judge::metrics::wait_text;
pub use crate::lint::{CONFIGURATION_FILES, includes};
pub use crate::model::release::Release;
pub use crate::share::csv::jobs_csv;
pub use crate::share::drawing::*;
pub use crate::share::outgoing::{
    Omission, Outgoing, essentials, has_site_script, rename, rename_people,
};
pub use crate::syntax::limits::{TEXT_BYTES, too_much_text};
pub use crate::view::*;

/// Such as `1 h 50 min`.
pub fn duration(seconds: Seconds) -> alloc::string::String {
    crate::explain::words::duration(crate::model::time::Duration(seconds))
}
pub use crate::controller::site_script::interpreter::provide as provide_lua;
