//! The few parts that keep something of their own between two drawings.

mod editor;
mod figure;
mod grips;
mod icon;
mod later;
mod modal;
mod release;
mod scroller;

pub use editor::Editor;
pub use figure::{Figure, Measured, Panning};
pub use grips::Grips;
pub use icon::Icon;
pub use later::Later;
pub use modal::Modal;
pub use release::ReleasePicker;
pub use scroller::Scroller;
