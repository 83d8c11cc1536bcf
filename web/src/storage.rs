//! What the browser keeps between visits.

use js_sys::JSON;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use slurmscope::api::app::{Address, Subject};
use slurmscope_engine::protocol::{Bookmark, Origin};
use web_sys::Storage;

use crate::js::to_js;
use crate::state::{Home, Learned, Theme};

const VERSION: u32 = 1;
const MOST_BYTES: usize = 2 << 20;
const WORK: &str = "slurmscope.work";
const LESSONS: &str = "slurmscope.lessons";
const THEME: &str = "slurmscope.theme";

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    text: String,
    step: String,
    job: Option<String>,
    #[serde(default)]
    origin: Origin,
}

#[derive(Serialize, Deserialize)]
struct Learning {
    version: u32,
    lessons: Vec<Learned>,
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

pub fn load_learning() -> Option<Vec<Learned>> {
    decode_learning(&storage(Home::Draft)?.get_item(LESSONS).ok()??)
}

pub fn save_learning(lessons: &[Learned]) -> Option<()> {
    storage(Home::Draft)?
        .set_item(LESSONS, &encode_learning(lessons)?)
        .ok()
}

fn to_json(value: &impl Serialize) -> Option<String> {
    JSON::stringify(&to_js(value)).ok()?.as_string()
}

fn from_json<T: DeserializeOwned>(json: &str) -> Option<T> {
    serde_wasm_bindgen::from_value(JSON::parse(json).ok()?).ok()
}

fn encode_learning(lessons: &[Learned]) -> Option<String> {
    to_json(&Learning {
        version: VERSION,
        lessons: lessons.to_vec(),
    })
}

fn decode_learning(json: &str) -> Option<Vec<Learned>> {
    let Learning { version, lessons } = from_json(json)?;
    (version == VERSION).then_some(lessons)
}

fn encode(
    Bookmark {
        text,
        at,
        subject,
        origin,
    }: Bookmark,
) -> Option<String> {
    let stored = Stored {
        version: VERSION,
        text,
        step: at.to_string(),
        job: match subject {
            Some(Subject::Job(job)) => Some(job),
            _ => None,
        },
        origin,
    };
    to_json(&stored)
}

fn decode(json: &str) -> Option<Bookmark> {
    let stored: Stored = from_json(json)?;
    (stored.version == VERSION).then(|| Bookmark {
        text: stored.text,
        at: stored.step.parse().unwrap_or(Address::END),
        subject: stored.job.map(Subject::Job),
        origin: stored.origin,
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
        assert_eq!(bookmark.origin, Origin::Own);

        let json = r#"{"version":1,"text":"a","step":"2","job":"7","origin":{"Lesson":"b"}}"#;
        assert_eq!(encode(decode(json).unwrap()).unwrap(), json);
    }

    #[wasm_bindgen_test]
    fn progress_stored_in_version_1_still_counts() {
        let json = r#"{"version":1,"lessons":[{"title":"Memory","choice":"One.","hints":2,"solved":true}]}"#;
        let lessons = decode_learning(json).unwrap();
        let expected = Learned {
            title: "Memory".to_owned(),
            choice: "One.".to_owned(),
            hints: 2,
            solved: true,
        };
        assert_eq!(lessons, [expected]);
        assert_eq!(encode_learning(&lessons).unwrap(), json);
        assert_eq!(decode_learning(&json.replace(":1,", ":2,")), None);
    }

    #[wasm_bindgen_test]
    fn damaged_storage_is_no_work() {
        assert_eq!(decode(r#"{"version":1,"text":"#), None);
    }
}
