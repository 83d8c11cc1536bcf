//! Dependency.
