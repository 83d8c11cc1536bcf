//! Where a command's scenario comes from.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use slurmscope::api::{self, Link};
use slurmscope::app;

/// The bytes that the engine takes.
pub const ROOM: u64 = app::TEXT_BYTES as u64;

#[derive(clap::Args)]
pub struct Input {
    /// The scenario, as a file or a link; `-` is standard input
    file: PathBuf,
    /// Play it as this release of Slurm would, such as 25.11.7
    #[arg(long)]
    release: Option<String>,
}

impl From<PathBuf> for Input {
    fn from(file: PathBuf) -> Self {
        Self {
            file,
            release: None,
        }
    }
}

impl Input {
    pub fn name(&self) -> String {
        match self.link() {
            Some(_) => "link".into(),
            None => self.file.display().to_string(),
        }
    }

    fn link(&self) -> Option<&str> {
        let given = self.file.to_str().filter(|_| !self.file.exists());
        given.filter(|given| given.contains("://") || given.contains("#v"))
    }

    pub fn read(&self) -> Result<String, String> {
        let text = match self.link() {
            Some(link) => {
                Link::parse(link)
                    .map_err(|error| error.to_string())?
                    .scenario
            }
            None => read_text(&self.file, &mut { ROOM })
                .map_err(|error| format!("{}: {error}", self.name()))?,
        };
        match &self.release {
            Some(release) => api::with_release(&text, release),
            None => Ok(text),
        }
    }
}

/// Reads a file, or standard input for `-`, and takes its size off `room`.
pub fn read_text(path: &Path, room: &mut u64) -> io::Result<String> {
    let too_large = || io::Error::other(app::too_much_text());
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ if path.metadata()?.len() > *room => return Err(too_large()),
        _ => Box::new(File::open(path)?),
    };
    let mut bytes = Vec::new();
    let size = source.take(*room + 1).read_to_end(&mut bytes)?;
    *room = room.checked_sub(size as u64).ok_or_else(too_large)?;
    // A byte-order mark overrules UTF-8.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
