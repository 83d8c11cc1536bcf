//! The answers to "why?", as a user of the library gets them.

mod corpus;
mod fixes;
mod incidents;
mod points;
mod puzzles;
mod questions;
mod support;
