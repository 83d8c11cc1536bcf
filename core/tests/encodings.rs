//! The command line reads files as people save them: from Windows or old editors, or in a folder.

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

#[test]
fn a_folder_is_imported_in_place_of_a_file() {
    let folder = format!("{}/folder", env!("CARGO_TARGET_TMPDIR"));
    std::fs::create_dir_all(&folder).unwrap();
    let queue = "JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n\
        7 main x alice PD 0:00 1 (Priority)\n";
    std::fs::write(format!("{folder}/squeue.txt"), queue).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_slurmscope"));
    let output = command.args(["queue", &folder]).output().unwrap();
    assert!(output.stdout.starts_with(b"1 job waits"), "{output:?}");
}
