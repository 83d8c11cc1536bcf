//! No address or lesson makes their readers panic or hang, and a link that was made opens.

#![no_main]

use slurmscope::api::{self, Link};

libfuzzer_sys::fuzz_target!(|text: &str| {
    drop(Link::parse(text));
    api::check(text);
    if let Ok(fragment) = Link::new(text, None, None).to_fragment() {
        Link::parse(&fragment).expect("a link that was made opens");
    }
});
