//! The main pass and backfill.
