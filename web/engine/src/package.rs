//! The exports that `web/package` offers to other programs: the core's public calls, as they are.

use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use slurmscope::api::{self, Figure, Link};
use wasm_bindgen::prelude::*;

type Outcome<T> = Result<T, JsError>;

/// The same shape as the command line's JSON.
fn data(value: &impl Serialize) -> Outcome<JsValue> {
    Ok(value.serialize(&Serializer::json_compatible())?)
}

#[wasm_bindgen]
pub fn replay(scenario: &str) -> Outcome<JsValue> {
    data(&api::replay(scenario))
}

#[wasm_bindgen]
pub fn expand(scenario: &str) -> Outcome<JsValue> {
    data(&api::expand(scenario))
}

#[wasm_bindgen]
pub fn why(scenario: &str, job: &str, line: Option<u32>) -> Outcome<JsValue> {
    data(&api::why(scenario, job, line).map_err(|reason| JsError::new(&reason))?)
}

#[wasm_bindgen]
pub fn import_files(names: Vec<String>, texts: Vec<String>) -> Outcome<JsValue> {
    let files: Vec<(&str, &str)> = (names.iter().zip(&texts))
        .map(|(name, text)| (&**name, &**text))
        .collect();
    let imported = api::import(&files).map_err(|reason| JsError::new(&reason))?;
    let assumptions = imported
        .assumptions
        .into_iter()
        .map(|one| (one.text, one.command));
    data(&(
        imported.scenario,
        imported.added,
        assumptions.collect::<Vec<_>>(),
        imported.passed_over,
    ))
}

#[wasm_bindgen]
pub fn check(scenario: &str) -> Outcome<JsValue> {
    data(&api::check(scenario))
}

#[wasm_bindgen]
pub fn diff(first: &str, second: &str) -> Outcome<JsValue> {
    data(&api::diff(first, second))
}

#[wasm_bindgen]
pub fn history(scenario: &str) -> Outcome<JsValue> {
    data(&api::history(scenario).map_err(|reason| JsError::new(&reason))?)
}

#[wasm_bindgen]
pub fn draw(
    scenario: &str,
    figure: &str,
    line: Option<u32>,
    job: Option<String>,
    width: u32,
) -> Outcome<String> {
    let figure = match figure {
        "map" => Figure::Map,
        "timeline" => Figure::Timeline,
        _ => return Err(JsError::new("a figure is \"map\" or \"timeline\"")),
    };
    Ok(api::draw(scenario, figure, line, job.as_deref(), width))
}

#[wasm_bindgen]
pub fn link(scenario: &str, step: Option<String>, job: Option<String>) -> Outcome<String> {
    Ok(Link::new(scenario, step.as_deref(), job.as_deref()).to_fragment()?)
}

#[wasm_bindgen]
pub fn with_release(scenario: &str, release: &str) -> Outcome<String> {
    api::with_release(scenario, release).map_err(|reason| JsError::new(&reason))
}
