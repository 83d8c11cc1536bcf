//! What leaves the app: links and pictures.
