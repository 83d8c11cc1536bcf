//! A scenario as read from its text.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::command::Command;
use super::config::Config;
use super::diagnostic::Diagnostic;

#[derive(Clone, Debug, Default)]
pub struct Scenario {
    /// The free text before the first section: a title, then a description.
    pub preamble: String,
    pub config: Rc<Config>,
    /// Indexed by `UserId`. The first is root.
    pub users: Rc<[User]>,
    pub commands: Vec<Command>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct User {
    pub name: String,
    pub uid: u32,
}
