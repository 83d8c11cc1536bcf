//! Puts the engine's obstacles into words, and searches for fixes.

mod sentences;
mod words;
