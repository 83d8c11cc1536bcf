//! Pastes and traces to scenarios.
