//! No scenario makes the engine panic or hang, as it is or renamed.

#![no_main]

use slurmscope::api;

libfuzzer_sys::fuzz_target!(|text: &str| {
    api::replay(text);
    api::replay(&api::rename(text));
});
