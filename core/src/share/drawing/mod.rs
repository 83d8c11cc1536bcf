//! The map and the timeline as SVG, for the app and for files alike.
//!
//! A drawing needs no style sheet. Its neutral parts take the colour of the text around it, and the
//! jobs' colours suit light and dark pages. `data-job`, `data-node` and `data-filter` name what a part stands for.

mod axis;
mod canvas;
mod card;
mod charts;
mod colouring;
mod map;
mod paint;
mod tiles;
mod timeline;

pub use canvas::without_tips;
pub use charts::charts;
pub use map::map_svg;
pub use paint::job_colour;
pub use timeline::timeline_svg;
