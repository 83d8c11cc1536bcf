//! What leaves the app: links and pictures.

pub mod link;
