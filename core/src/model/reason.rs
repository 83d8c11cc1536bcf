//! The word that Slurm gives for a wait, and the error that it gives for a refusal.

use alloc::string::String;
use core::fmt;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Reason {
    #[default]
    None,
    Priority,
    Resources,
    /// The name of an accounting limit, such as `AssocGrpCpuLimit`.
    Limit(String),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit(name) => f.write_str(name),
            plain => write!(f, "{plain:?}"),
        }
    }
}
