//! Running the command line on files of a test's own.

use std::fs;
use std::process::Command;

/// The program's exit status and output, or its complaint if it printed nothing else.
pub fn slurmscope(arguments: &[&str]) -> (i32, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_slurmscope"))
        .args(arguments)
        .output()
        .unwrap();
    let is_refused = output.stdout.is_empty() && !output.status.success();
    let text = if is_refused {
        output.stderr
    } else {
        output.stdout
    };
    (
        output.status.code().unwrap(),
        String::from_utf8(text).unwrap(),
    )
}

pub fn file(name: &str, text: &str) -> String {
    let path = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
    fs::write(&path, text).unwrap();
    path
}
