//! A scenario held open for stepping through.

use alloc::string::String;

use crate::view::*;

/// A scenario held open for stepping through. Not promised: it changes with the app.
pub struct Session;

/// A search for fixes that is under way.
pub struct FixSearch;

impl Session {
    /// Reads the scenario and plays nothing yet.
    pub fn new(_scenario: &str) -> Self {
        todo!()
    }

    pub fn reading(&self) -> Reading {
        todo!()
    }

    /// Plays on for some milliseconds. The calls below see only what has been played.
    pub fn work(&mut self) -> Progress {
        todo!()
    }

    pub fn outline(&self) -> Outline {
        todo!()
    }

    /// The neighbouring step, or `None` at either end.
    pub fn step(
        &mut self,
        _from: &Address,
        _direction: Direction,
        _depth: Depth,
    ) -> Option<Address> {
        todo!()
    }

    pub fn frame(&mut self, _at: &Address, _focus: &Focus) -> Frame {
        todo!()
    }

    /// The answer without its fixes, or why there is none, as for a job that is not yet submitted.
    pub fn why(&mut self, _at: &Address, _subject: &Subject) -> Result<Answer, String> {
        todo!()
    }

    pub fn search_fixes(&mut self, _at: &Address, _subject: &Subject) -> FixSearch {
        todo!()
    }
}

impl FixSearch {
    /// Tries one more fix. Returns `false` when none is left.
    pub fn work(&mut self) -> bool {
        todo!()
    }

    /// The fixes so far, in the order in which to show them.
    pub fn remedies(&self) -> &[Remedy] {
        todo!()
    }
}
