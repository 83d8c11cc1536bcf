//! `scontrol show` against its recordings, which hold details of the host that we leave out.

use serde_json::Value;

/// What belongs to a host, a daemon, or a feature that is not modelled.
const LEFT_OUT: &str = "AllocNode:Sid AllocNodes AllowedPartitions Arch AveWatts BootTime BurstBuffer CPULoad
    CPUSpecList Command Comment CurrentWatts DelayBoot DerivedExitCode FreeMem GresDrain Groups JOB_GRES
    LastBusyTime LastSchedEval MCS_label MaxStartDelay Network NodeAddr NodeHostName NodeSets OS Owner Port
    QOS Reboot ResumeAfterTime SLUID Scheduler SelectTypeParameters SlurmdStartTime StdErr StdIn StdOut
    SuspendTime TresBind Version WorkDir";

/// Slurm echoes it as it was written.
const ECHOED: &str = "TRESBillingWeights";

/// Each `scontrol show` of a recorded case, with Slurm's output and ours.
fn outputs(name: &str) -> Vec<(String, String, String)> {
    let path = format!(
        "{}/../tests/cases/written/reports/{name}",
        env!("CARGO_MANIFEST_DIR")
    );
    let [case, recording] =
        ["case", "jsonl"].map(|kind| std::fs::read_to_string(format!("{path}.{kind}")).unwrap());
    let rows = |text: &str| -> Vec<Value> {
        text.lines()
            .map(|row| serde_json::from_str(row).unwrap())
            .collect()
    };
    let (real, ours) = (rows(&recording), rows(&crate::api::replay(&case).text));
    let output = |rows: &[Value], line: usize| {
        let row = rows.iter().find(|row| row["line"] == line)?;
        row["output"].as_str().map(String::from)
    };
    let shown = case
        .lines()
        .zip(1..)
        .filter(|(command, _)| command.contains("scontrol") && command.contains(" show "));
    let pairs = shown.filter_map(|(command, line)| {
        Some((
            command.into(),
            output(&real, line)?,
            output(&ours, line).unwrap_or_default(),
        ))
    });
    pairs.collect()
}

fn key(word: &str) -> &str {
    word.split('=').next().unwrap_or(word)
}

#[test]
fn records_are_slurms_word_for_word_but_for_the_host() {
    let shown = [
        "scontrol",
        "cpu-ids",
        "accounts-tree",
        "accounts-largest",
        "accounts-classic",
        "accounts-oblivious",
    ]
    .into_iter()
    .flat_map(outputs);
    let mut checked = 0;
    for (command, real, ours) in shown.filter(|(command, ..)| !command.ends_with("config")) {
        // A value runs on to the next key, as it may hold spaces.
        let fields = |text: &str| {
            let mut fields: Vec<String> = Vec::new();
            for word in text.split_whitespace() {
                match fields.last_mut().filter(|_| !word.contains('=')) {
                    Some(last) => *last += &format!(" {word}"),
                    None => fields.push(word.into()),
                }
            }
            fields.retain(|field| key(field) != ECHOED);
            fields
        };
        let mut ours = fields(&ours).into_iter().peekable();
        for field in fields(&real) {
            let is_left_out = LEFT_OUT.split_whitespace().any(|name| name == key(&field));
            assert!(
                ours.next_if_eq(&field).is_some() || is_left_out,
                "{command}: {field}, but {:?}",
                ours.peek()
            );
        }
        assert_eq!(ours.next(), None, "{command}");
        checked += 1;
    }
    assert!(checked > 20, "{checked}");
}

#[test]
fn each_setting_has_slurms_value() {
    for name in ["scontrol", "accounts-tree"] {
        let (_, real, ours) = outputs(name)
            .into_iter()
            .find(|(command, ..)| command.ends_with("config"))
            .unwrap();
        assert!(ours.lines().count() > 40, "{ours}");
        for line in ours.lines() {
            assert!(real.lines().any(|real| real == line), "{line}");
        }
    }
}
