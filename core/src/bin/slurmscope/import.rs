//! `slurmscope import`: files and folders to a scenario.

use std::path::{Path, PathBuf};
use std::{fs, io};

use slurmscope::api;
use slurmscope::app;

use crate::text::{ROOM, read_text};

/// Deep enough for any folder of configuration, and an end to a circle of links.
const DEEPEST_FOLDER: usize = 4;

/// Of those that were passed over.
const LINES_SHOWN: usize = 20;

/// What these files, and those in these folders, come to. Prints the lines that were passed over.
pub fn of_paths(paths: &[PathBuf]) -> Result<api::Imported, String> {
    let (mut files, mut room) = (Vec::new(), ROOM);
    for path in paths {
        read(path, 0, &mut room, &mut files)
            .map_err(|error| format!("{}: {error}", path.display()))?;
    }
    let files: Vec<(&str, &str)> = files
        .iter()
        .map(|(name, text)| (name.as_str(), text.as_str()))
        .collect();
    let imported = api::import(&files)?;
    for (line, text) in imported.passed_over.iter().take(LINES_SHOWN) {
        let start: String = text.chars().take(100).filter(|c| !c.is_control()).collect();
        eprintln!("passed over line {line}: {start}");
    }
    if let Some(more @ 1..) = imported.passed_over.len().checked_sub(LINES_SHOWN) {
        eprintln!("passed over {more} more");
    }
    Ok(imported)
}

/// Prints what was read, passed over and assumed, and returns the scenario.
pub fn run(paths: &[PathBuf], rename: bool) -> Result<String, String> {
    let imported = of_paths(paths)?;
    if !imported.added.is_empty() {
        eprintln!("read: {}", imported.added);
    }
    for assumption in &imported.assumptions {
        eprintln!("assumed: {}", assumption.text);
        if let Some(command) = &assumption.command {
            eprintln!("    to settle it: {command}");
        }
    }
    Ok(app::essentials(&imported.scenario, rename))
}

fn read(
    path: &Path,
    depth: usize,
    room: &mut u64,
    files: &mut Vec<(String, String)>,
) -> io::Result<()> {
    if path.is_dir() {
        let mut inside = fs::read_dir(path)?
            .map(|entry| Ok(entry?.path()))
            .collect::<io::Result<Vec<_>>>()?;
        let hidden = |path: &Path| {
            path.file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        inside.retain(|path| {
            !hidden(path) && (path.is_file() || (path.is_dir() && depth < DEEPEST_FOLDER))
        });
        inside.sort();
        return inside
            .iter()
            .try_for_each(|path| read(path, depth + 1, room, files));
    }
    let name = if path == "-" {
        "".into()
    } else {
        path.to_string_lossy()
    };
    files.push((name.into(), read_text(path, room)?));
    Ok(())
}
