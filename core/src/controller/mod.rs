//! Submission, updates, the passes and the clock.
