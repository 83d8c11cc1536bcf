//! The theme and the progress in lessons, which the browser keeps in its local storage.

use js_sys::JSON;
use serde::{Deserialize, Serialize};
use web_sys::Storage;

use crate::js::to_js;
use crate::state::{Learned, Theme};

const VERSION: u32 = 1;
const LESSONS: &str = "slurmscope.lessons";
const THEME: &str = "slurmscope.theme";

#[derive(Serialize, Deserialize)]
struct Learning {
    version: u32,
    lessons: Vec<Learned>,
}

/// `None` where the browser allows no storage.
fn storage() -> Option<Storage> {
    web_sys::window()?.local_storage().ok()?
}

pub fn load_theme() -> Option<Theme> {
    let name = storage()?.get_item(THEME).ok()??;
    Theme::ALL.into_iter().find(|theme| theme.name() == name)
}

pub fn save_theme(theme: Theme) -> Option<()> {
    storage()?.set_item(THEME, theme.name()).ok()
}

pub fn load_learning() -> Option<Vec<Learned>> {
    decode_learning(&storage()?.get_item(LESSONS).ok()??)
}

/// Stores only what has changed since this tab had `seen` the progress, as other tabs make theirs.
pub fn save_learning(seen: &[Learned], now: &[Learned]) -> Option<()> {
    let lessons = merged(seen, now, load_learning().unwrap_or_default());
    let learning = Learning {
        version: VERSION,
        lessons,
    };
    let json = JSON::stringify(&to_js(&learning)).ok()?.as_string()?;
    storage()?.set_item(LESSONS, &json).ok()
}

/// `stored`, with the changes from `seen` to `now`.
pub fn merged(seen: &[Learned], now: &[Learned], mut stored: Vec<Learned>) -> Vec<Learned> {
    stored.retain(|learned| !seen.contains(learned) || now.contains(learned));
    for learned in now {
        if !seen.contains(learned) && !stored.contains(learned) {
            stored.insert(0, learned.clone());
        }
    }
    stored
}

fn decode_learning(json: &str) -> Option<Vec<Learned>> {
    let Learning { version, lessons } =
        serde_wasm_bindgen::from_value(JSON::parse(json).ok()?).ok()?;
    (version == VERSION).then_some(lessons)
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test]
    fn progress_stored_in_version_1_still_counts() {
        let json = r#"{"version":1,"lessons":[{"title":"Memory","choice":"One.","hints":2,"solved":true}]}"#;
        let [learned] = &decode_learning(json).unwrap()[..] else {
            panic!("one lesson was stored");
        };
        assert_eq!((&*learned.title, &*learned.choice), ("Memory", "One."));
        assert_eq!((learned.hints, learned.solved), (2, true));
        assert_eq!(decode_learning(&json.replace(":1,", ":2,")), None);
    }

    #[wasm_bindgen_test]
    fn a_tab_changes_only_the_progress_that_it_made() {
        let [old, new, others] = [1, 2, 3].map(|hints| Learned {
            hints,
            ..Learned::default()
        });
        let stored = vec![old.clone(), others.clone()];
        let now = [new.clone()];
        assert_eq!(merged(&[old], &now, stored), [new, others]);
    }
}
