//! The exports that `web/js/lua.js` calls. The module imports nothing.

#![allow(unsafe_code)]

use std::cell::RefCell;

thread_local! {
    /// The call, and then the reply.
    static TEXT: RefCell<Vec<u8>> = RefCell::default();
}

/// Makes the text so long, and gives its address.
#[unsafe(no_mangle)]
extern "C" fn text(length: usize) -> *mut u8 {
    TEXT.with_borrow_mut(|text| {
        text.resize(length, 0);
        text.as_mut_ptr()
    })
}

/// Replaces the call by its reply, and gives that one's length.
#[unsafe(no_mangle)]
extern "C" fn run() -> usize {
    TEXT.with_borrow_mut(|text| {
        *text = crate::run(&String::from_utf8_lossy(text)).into_bytes();
        text.len()
    })
}
