//! Runs a scenario's commands as steps.
