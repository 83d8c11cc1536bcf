//! The scenarios that come with the app. Each begins with its title, and then its story.

use slurmscope::api::app::{Address, Subject};
use slurmscope_engine::protocol::Bookmark;

pub struct Example {
    text: &'static str,
    /// The job that its story is about.
    job: &'static str,
    /// It replays a failure that an administrator reported.
    pub is_incident: bool,
}

macro_rules! example {
    ($file:literal, job $job:literal, incident $is_incident:literal) => {
        Example {
            text: include_str!(concat!("../examples/", $file, ".case")),
            job: $job,
            is_incident: $is_incident,
        }
    };
}

/// The app opens on the first.
pub const EXAMPLES: &[Example] = &[
    example!("idle-node", job "5", incident false),
    example!("gpu-sockets", job "3", incident false),
    example!("fair-share", job "5", incident false),
    example!("preemption", job "1", incident false),
    example!("switches", job "3", incident false),
    example!("eighth-gpu", job "8", incident true),
    example!("no-consume", job "2", incident true),
    example!("least-loaded", job "8", incident true),
    example!("min-cpus", job "2", incident true),
    example!("limit-continue", job "3", incident true),
];

impl Example {
    pub fn title(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default()
    }

    /// The first line of its story.
    pub fn summary(&self) -> &'static str {
        self.text.lines().nth(1).unwrap_or_default()
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark {
            text: self.text.to_owned(),
            at: Address::END,
            subject: Some(Subject::Job(self.job.to_owned())),
        }
    }
}

/// Whether losing this text would lose none of the user's work.
pub fn is_example(text: &str) -> bool {
    EXAMPLES.iter().any(|example| example.text == text)
}
