//! Where a command's scenario comes from.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use slurmscope::api::{self, Link};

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
            None => self
                .read_file()
                .map_err(|error| format!("{}: {error}", self.name()))?,
        };
        match &self.release {
            Some(release) => api::with_release(&text, release),
            None => Ok(text),
        }
    }

    fn read_file(&self) -> io::Result<String> {
        let mut bytes = Vec::new();
        match self.file.to_str() {
            Some("-") => io::stdin().read_to_end(&mut bytes)?,
            _ => File::open(&self.file)?.read_to_end(&mut bytes)?,
        };
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
