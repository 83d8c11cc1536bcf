//! Reads files as text, within the size that the engine takes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use slurmscope::app;

/// The bytes that the engine takes.
pub const ROOM: u64 = app::TEXT_BYTES as u64;

/// Reads a file, or standard input for `-`, and takes its size off `room`.
pub fn read_text(path: &Path, room: &mut u64) -> io::Result<String> {
    // A byte-order mark overrules UTF-8.
    Ok(UTF_8.decode(&read_bytes(path, room)?).0.into_owned())
}

/// The same with its byte-order mark, which Slurm stumbles over.
pub fn read_marked_text(path: &Path, room: &mut u64) -> io::Result<String> {
    let bytes = read_bytes(path, room)?;
    let encoding = Encoding::for_bom(&bytes).map_or(UTF_8, |(encoding, _)| encoding);
    Ok(encoding.decode_without_bom_handling(&bytes).0.into_owned())
}

fn read_bytes(path: &Path, room: &mut u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(app::too_much_text());
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ if path.metadata()?.len() > *room => return Err(too_large()),
        _ => Box::new(File::open(path)?),
    };
    let mut bytes = Vec::new();
    let size = source.take(*room + 1).read_to_end(&mut bytes)?;
    *room = room.checked_sub(size as u64).ok_or_else(too_large)?;
    Ok(bytes)
}
