//! A command that only prints: `squeue` and its kin, `scontrol show` and `sacctmgr show`.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use regex_automata::nfa::thompson::pikevm::PikeVM;

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub program: String,
    /// By long name, in the order given. One that takes no value has an empty one.
    pub options: Vec<(&'static str, String)>,
    /// The arguments that are no options.
    pub words: Vec<String>,
    /// What its output is piped through.
    pub filters: Vec<Filter>,
}

#[derive(Clone, Debug)]
pub enum Filter {
    Grep(Box<Grep>),
    /// `head` and `tail`.
    Keep(Lines),
    Sort(Sort),
    Unique {
        counts: bool,
    },
    /// `wc -l`.
    Count,
}

#[derive(Clone, Debug)]
pub struct Grep {
    pub pattern: PikeVM,
    pub inverts: bool,
    pub counts: bool,
    pub only_matches: bool,
    /// How many lines to show around each that matches.
    pub before: usize,
    pub after: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Lines {
    First(usize),
    AllButLast(usize),
    Last(usize),
    /// Counted from 1.
    From(usize),
}

#[derive(Clone, Debug)]
pub struct Sort {
    pub keys: Vec<SortKey>,
    /// `None` parts the fields at blanks.
    pub separator: Option<char>,
    /// For lines whose keys are alike.
    pub reversed: bool,
    pub unique: bool,
}

#[derive(Clone, Debug)]
pub struct SortKey {
    /// Counted from 0.
    pub fields: Range<usize>,
    pub numeric: bool,
    pub reversed: bool,
}
