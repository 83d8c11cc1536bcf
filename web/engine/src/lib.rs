//! The engine's side of the app: what the page and the worker say to each other, and the worker's
//! state. Nothing here touches the browser; `main.rs` does that.

mod comparing;
mod document;
mod edit;
mod host;
mod importing;
mod merge;
pub mod overview;
pub mod protocol;
mod replay;
mod scene;
mod sharing;
mod shrinking;
mod sweeping;

pub use host::Host;
