//! The answers to "why?", as a user of the library gets them.

mod certainty;
mod corpus;
mod cut_down;
mod fixes;
mod incidents;
mod nodes;
mod pastes;
mod points;
mod practice;
mod puzzles;
mod questions;
mod queue;
mod scripts;
mod shrink;
mod support;
mod unusual_commands;
mod unusual_files;
