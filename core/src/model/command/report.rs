//! A command that only prints: `squeue` and its kin, `scontrol show` and `sacctmgr show`.

use alloc::string::String;
use alloc::vec::Vec;

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub program: String,
    /// By long name, in the order given. One that takes no value has an empty one.
    pub options: Vec<(&'static str, String)>,
    /// The arguments that are no options.
    pub words: Vec<String>,
}
