//! The line to the Lua interpreter, which needs `std` and so is no part of this crate.

use alloc::string::String;

/// Takes a call as JSON, and gives the reply: `slurmscope_lua::run`, wherever that runs.
pub type Interpreter = fn(&str) -> String;

static PROVIDED: spin::Once<Interpreter> = spin::Once::new();

/// For a build without the feature `lua`. Only the first call counts.
pub fn provide(interpreter: Interpreter) {
    PROVIDED.call_once(|| interpreter);
}

pub fn interpreter() -> Option<Interpreter> {
    #[cfg(feature = "lua")]
    provide(slurmscope_lua::run);
    PROVIDED.get().copied()
}
