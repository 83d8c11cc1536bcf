//! What leaves the app: links, pictures, tables and text.

pub mod csv;
pub mod drawing;
pub mod link;
pub mod markdown;
pub mod outgoing;
