//! No paste or trace makes the import, or the answer about it, panic or hang.

#![no_main]

use slurmscope::api;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(imported) = api::import(&[("", text)]) {
        drop(api::why(&imported.scenario, "", None));
    }
});
