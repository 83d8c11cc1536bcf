//! Obstacles to findings, and the search for fixes.
