//! Where a command's scenario comes from.

use std::path::PathBuf;

use slurmscope::api::{self, Link};

pub use crate::text::{ROOM, read_text};
use crate::{import, live};

const LIVE_OR_FILE: &str = "--live takes the place of FILE, so give one or the other";

#[derive(clap::Args, Default)]
pub struct Input {
    /// The scenario, as a file, a folder to import or a link; `-` is standard input
    #[arg(required_unless_present = "live")]
    file: Option<PathBuf>,
    /// In place of FILE, ask the cluster that this machine belongs to
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    limit: live::TimeLimit,
    /// Play it as this release of Slurm would, such as 25.11.7
    #[arg(long)]
    release: Option<String>,
}

impl From<PathBuf> for Input {
    fn from(file: PathBuf) -> Self {
        Self {
            file: Some(file),
            ..Self::default()
        }
    }
}

impl Input {
    pub fn name(&self) -> String {
        match (self.link(), &self.file) {
            (Some(_), _) => "link".into(),
            (None, Some(file)) => file.display().to_string(),
            (None, None) => "snapshot".into(),
        }
    }

    fn link(&self) -> Option<&str> {
        let given = self.file.as_ref().filter(|file| !file.exists())?.to_str();
        given.filter(|given| given.contains("://") || given.contains("#v"))
    }

    /// The argument that follows FILE, which `--live` has moved into its place.
    pub fn operand(&mut self, given: Option<String>) -> Result<Option<String>, String> {
        match (self.file.take_if(|_| self.live), given) {
            (Some(_), Some(_)) => Err(LIVE_OR_FILE.into()),
            (moved, given) => Ok(given.or(moved.map(|word| word.to_string_lossy().into()))),
        }
    }

    pub fn read(&self) -> Result<String, String> {
        let text = match (&self.file, self.link()) {
            (None, _) => live::snapshot(&self.limit, false)?,
            _ if self.live => return Err(LIVE_OR_FILE.into()),
            (_, Some(link)) => {
                Link::parse(link)
                    .map_err(|error| error.to_string())?
                    .scenario
            }
            (Some(folder), None) if folder.is_dir() => {
                import::of_paths(std::slice::from_ref(folder))?.scenario
            }
            (Some(file), None) => read_text(file, &mut { ROOM })
                .map_err(|error| format!("{}: {error}", self.name()))?,
        };
        match &self.release {
            Some(release) => api::with_release(&text, release),
            None => Ok(text),
        }
    }
}
