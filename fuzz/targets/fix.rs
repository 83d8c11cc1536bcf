//! Each tried fix starts its job when it claims to.

#![no_main]

use serde_json::Value;
use slurmscope::api::{self, Remedy};

/// Whether a replay of the fix's own scenario shows the job started at that time.
fn is_borne_out(remedy: &Remedy) -> bool {
    let (mut state, mut start) = (Value::Null, Value::Null);
    api::replay(&remedy.scenario).text.lines().any(|row| {
        let row: Value = serde_json::from_str(row).expect("a row is JSON");
        let changes = &row["jobs"][&remedy.job];
        for (field, value) in [("state", &mut state), ("start", &mut start)] {
            if let Some(new) = changes.get(field) {
                value.clone_from(new);
            }
        }
        state != "PENDING" && start == remedy.start
    })
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let remedies = api::why(text, "", None).map(|answer| answer.remedies);
    for remedy in remedies.unwrap_or_default() {
        assert!(is_borne_out(&remedy), "{}", remedy.summary);
    }
});
