//! Text to model, with diagnostics, and edits back to text.
