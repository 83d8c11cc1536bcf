//! What the browser keeps between visits.

use js_sys::JSON;
use serde::{Deserialize, Serialize};
use slurmscope::api::app::{Address, Subject};
use slurmscope_engine::protocol::Bookmark;
use web_sys::Storage;

use crate::js::to_js;
use crate::state::{Home, Theme};

const VERSION: u32 = 1;
const MOST_BYTES: usize = 2 << 20;
const WORK: &str = "slurmscope.work";
const THEME: &str = "slurmscope.theme";

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    text: String,
    step: String,
    job: Option<String>,
}

/// The draft outlives the tab, and a visit does not. `None` where the browser allows no storage.
fn storage(home: Home) -> Option<Storage> {
    let window = web_sys::window()?;
    match home {
        Home::Draft => window.local_storage().ok()?,
        Home::Visit => window.session_storage().ok()?,
    }
}

pub fn load(home: Home) -> Option<Bookmark> {
    decode(&storage(home)?.get_item(WORK).ok()??)
}

/// `None` if the browser refuses, or is sure to.
pub fn save(home: Home, bookmark: Bookmark) -> Option<()> {
    if bookmark.text.len() > MOST_BYTES {
        return None;
    }
    storage(home)?.set_item(WORK, &encode(bookmark)?).ok()
}

pub fn forget_visit() -> Option<()> {
    storage(Home::Visit)?.remove_item(WORK).ok()
}

pub fn load_theme() -> Option<Theme> {
    let name = storage(Home::Draft)?.get_item(THEME).ok()??;
    Theme::ALL.into_iter().find(|theme| theme.name() == name)
}

pub fn save_theme(theme: Theme) -> Option<()> {
    storage(Home::Draft)?.set_item(THEME, theme.name()).ok()
}

fn encode(Bookmark { text, at, subject }: Bookmark) -> Option<String> {
    let stored = Stored {
        version: VERSION,
        text,
        step: at.to_string(),
        job: match subject {
            Some(Subject::Job(job)) => Some(job),
            _ => None,
        },
    };
    JSON::stringify(&to_js(&stored)).ok()?.as_string()
}

fn decode(json: &str) -> Option<Bookmark> {
    let stored: Stored = serde_wasm_bindgen::from_value(JSON::parse(json).ok()?).ok()?;
    (stored.version == VERSION).then(|| Bookmark {
        text: stored.text,
        at: stored.step.parse().unwrap_or(Address::END),
        subject: stored.job.map(Subject::Job),
    })
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test]
    fn work_stored_in_version_1_still_opens() {
        let json =
            r#"{"version":1,"text":"-- commands --\nschedule\n","step":"2/7/fit","job":"7"}"#;
        let bookmark = decode(json).unwrap();
        assert_eq!(bookmark.text, "-- commands --\nschedule\n");
        assert_eq!(bookmark.at.job.as_deref(), Some("7"));
        assert_eq!(encode(bookmark).unwrap(), json);
    }

    #[wasm_bindgen_test]
    fn damaged_storage_is_no_work() {
        assert_eq!(decode(r#"{"version":1,"text":"#), None);
    }
}
