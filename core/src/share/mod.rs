//! What leaves the app: links and pictures.

pub mod csv;
pub mod drawing;
pub mod link;
