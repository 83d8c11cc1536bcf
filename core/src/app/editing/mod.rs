//! Helps to write a scenario: its files, completion, hover help, and the edits that forms make.
//!
//! An edit changes as little as it can, so that the user's own spelling and comments stay.

mod assist;
mod entries;
mod files;
mod gpus;
mod node_count;
mod references;
mod reshape;
mod settings;
mod terminal;
mod text;

pub(super) use assist::corrections;
pub use assist::{complete, hover};
pub use entries::{apply_form, count_entries, entries, remove_entry};
pub use files::{Contents, contents, includes_file, is_batch_script, is_saved_scenario};
pub(super) use references::{Renumbering, renumber};
pub use reshape::reshape;
pub use settings::SettingName;
pub use terminal::enter;
pub use text::{append_commands, correct, run_one_more_minute, sections, set_release};

pub use crate::import::{GATHER_COMMAND, describes_cluster, import};
