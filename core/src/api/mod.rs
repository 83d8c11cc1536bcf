//! The crate's public calls: a scenario's text goes in, and plain data comes out.

mod session;

#[doc(hidden)]
pub mod app {
    //! What only Slurmscope's own app needs. None of it is promised.

    pub use super::session::{FixSearch, Session};
    pub use crate::view::*;
}
