//! The exports that `web/package` offers to other programs: the core's public calls, as they are.

use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use slurmscope::api::{self, Applicant, Figure, Link};
use wasm_bindgen::prelude::*;

type Outcome<T> = Result<T, JsError>;

/// The same shape as the command line's JSON.
fn data(value: &impl Serialize) -> Outcome<JsValue> {
    Ok(value.serialize(&Serializer::json_compatible())?)
}

fn files<'a>(names: &'a [String], texts: &'a [String]) -> Vec<(&'a str, &'a str)> {
    let files = names.iter().zip(texts);
    files.map(|(name, text)| (&**name, &**text)).collect()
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
pub fn queue(scenario: &str, line: Option<u32>) -> Outcome<JsValue> {
    data(&api::queue(scenario, line).map_err(|reason| JsError::new(&reason))?)
}

/// `unix` and `offset` are the reader's time and time zone, in seconds.
#[wasm_bindgen]
pub fn try_script(
    snapshot: &str,
    script: &str,
    applicant: JsValue,
    unix: f64,
    offset: i32,
) -> Outcome<JsValue> {
    let applicant = Applicant {
        now: Some(api::clock(unix as i64, offset)),
        ..serde_wasm_bindgen::from_value(applicant)?
    };
    data(&api::try_script(snapshot, script, &applicant).map_err(|reason| JsError::new(&reason))?)
}

#[wasm_bindgen]
pub fn choices(snapshot: &str, unix: f64, offset: i32) -> Outcome<JsValue> {
    let now = Some(api::clock(unix as i64, offset));
    data(&api::choices(snapshot, now).map_err(|reason| JsError::new(&reason))?)
}

#[wasm_bindgen]
pub fn import_files(names: Vec<String>, texts: Vec<String>) -> Outcome<JsValue> {
    let imported = api::import(&files(&names, &texts)).map_err(|reason| JsError::new(&reason))?;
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
pub fn lint(
    names: Vec<String>,
    texts: Vec<String>,
    release: Option<String>,
    from: Option<String>,
) -> Outcome<JsValue> {
    let report = api::lint(&files(&names, &texts), release.as_deref(), from.as_deref());
    data(&report.map_err(|reason| JsError::new(&reason))?)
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
pub fn link(
    scenario: &str,
    step: Option<String>,
    job: Option<String>,
    site_script: bool,
) -> Outcome<String> {
    let link = Link::new(scenario, step.as_deref(), job.as_deref());
    Ok(match site_script {
        true => link.to_fragment_with_site_script()?,
        false => link.to_fragment()?,
    })
}

#[wasm_bindgen]
pub fn scenario_of(link: &str) -> Outcome<String> {
    Ok(Link::parse(link)?.scenario)
}

#[wasm_bindgen]
pub fn with_release(scenario: &str, release: &str) -> Outcome<String> {
    api::with_release(scenario, release).map_err(|reason| JsError::new(&reason))
}
