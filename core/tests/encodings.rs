//! The command line reads files as Windows and old editors save them.

use std::io::Write;
use std::process::{Command, Stdio};

fn imported(bytes: &[u8]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_slurmscope"));
    let command = command.args(["import", "-"]).stdin(Stdio::piped());
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(bytes).unwrap();
    String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn utf_16_is_read() {
    let text = "\u{feff}NodeName=pear CPUs=8\r\nPartitionName=work Nodes=ALL\r\n";
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = text.encode_utf16().flat_map(order).collect();
        assert!(imported(&bytes).contains("\nNodeName=pear CPUs=8\n"));
    }
}
