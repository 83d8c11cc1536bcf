//! What the interpreter answers, and what the scenario's author is told of its faults.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde::Deserialize;
use serde_json::Value;

use super::interpreter::interpreter;
use crate::model::config::Config;
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::site_script::{
    FieldChange, LUA_ERROR, Lack, LackKind, MAIN_FILE, ScriptFault, ScriptRun,
};

/// A file, and a line in it.
type Place = Option<(String, i64)>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Reply {
    code: f64,
    changes: Vec<Change>,
    messages: Vec<String>,
    read: Vec<String>,
    missing: Vec<Missing>,
    fault: Option<Fault>,
    returned_at: Place,
    message_at: Place,
    pub variables: Option<String>,
    pub wants_jobs: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change {
    field: String,
    value: Value,
    place: Place,
}

#[derive(Deserialize)]
struct Missing {
    kind: LackKind,
    name: String,
    place: Place,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fault {
    kind: String,
    text: String,
    place: Place,
}

impl Reply {
    pub fn to(call: &str) -> Self {
        let failed = |kind: &str, text| Self {
            fault: Some(Fault {
                kind: kind.into(),
                text,
                place: None,
            }),
            ..Self::default()
        };
        match interpreter().map(|run| serde_json::from_str(&run(call))) {
            Some(Ok(reply)) => reply,
            Some(Err(fault)) => failed("interpreter", fault.to_string()),
            None => failed("absent", String::new()),
        }
    }

    pub fn into_run(self, request: &Value, config: &Config) -> ScriptRun {
        let script = &config.site_script;
        let span = |place: Place| {
            let (file, line) = place?;
            script.span(&file, line.try_into().ok()?)
        };
        let change = |Change {
                          field,
                          value,
                          place,
                      }| FieldChange {
            old: request[&field].clone(),
            new: value
                .as_f64()
                .map_or(value, |number| (number as i64).into()),
            field,
            span: span(place),
        };
        let lack = |Missing { kind, name, place }| Lack {
            kind,
            name,
            span: span(place),
        };
        let mut run = ScriptRun {
            missing: self.missing.into_iter().map(lack).collect(),
            read: self.read,
            ..ScriptRun::default()
        };
        let Some(Fault { kind, text, place }) = self.fault else {
            return ScriptRun {
                code: self.code as i32,
                span: span(self.returned_at.or(self.message_at)),
                changes: self.changes.into_iter().map(change).collect(),
                messages: self.messages,
                ..run
            };
        };
        run.span = span(place);
        run.fault = Some(match kind.as_str() {
            "error" if !config.rules.script_error_refuses => {
                run.changes = self.changes.into_iter().map(change).collect();
                run.messages = self.messages;
                ScriptFault::Error(text)
            }
            "error" => {
                (run.code, run.messages) = (LUA_ERROR, [text.clone()].into());
                ScriptFault::Error(text)
            }
            "lack" => ScriptFault::Lack,
            "steps" => ScriptFault::Steps,
            "memory" => ScriptFault::Memory,
            "load" => ScriptFault::Load(text),
            "absent" => ScriptFault::NoInterpreter,
            _ => ScriptFault::Interpreter(text),
        });
        run
    }
}

/// A Lua error without the file and line that it begins with.
pub fn without_place(text: &str) -> &str {
    let rest = text
        .strip_prefix("/etc/slurm/")
        .and_then(|rest| rest.split_once(": "));
    rest.map_or(text, |(_, rest)| rest)
}

impl ScriptRun {
    /// Where this run may differ from Slurm's.
    pub fn diagnostics(&self, config: &Config) -> Vec<Diagnostic> {
        let first = config.site_script.span(MAIN_FILE, 1).unwrap_or_default();
        let at = self.span.unwrap_or(first);
        let stopped = |why: &str| {
            let message = format!("{why} Jobs are taken here as they were submitted.");
            Vec::from([Diagnostic::new(Severity::NotModelled, at, message)])
        };
        let lacks = |Lack { kind, name, span }: &Lack| {
            let message = match kind {
                LackKind::File => format!(
                    "{MAIN_FILE} reads the file `{name}`, which the scenario has no section for."
                ),
                LackKind::Module => format!(
                    "{MAIN_FILE} needs the module `{name}`, which the scenario has no section `{}.lua` for.",
                    name.replace('.', "/")
                ),
                LackKind::Program => format!(
                    "{MAIN_FILE} runs the program `{name}`, and no script may do that here."
                ),
            };
            Diagnostic::new(Severity::NotModelled, span.unwrap_or(at), message)
        };
        match &self.fault {
            Some(ScriptFault::Error(text)) if self.code == 0 => {
                let message = format!(
                    "{MAIN_FILE} fails here: {}. This release only logs that, and skips the rest of the script.",
                    without_place(text)
                );
                let failure = Diagnostic::warning(at, message);
                self.missing.iter().map(lacks).chain([failure]).collect()
            }
            None | Some(ScriptFault::Error(_)) => self.missing.iter().map(lacks).collect(),
            Some(ScriptFault::Lack) => {
                let last = self.missing.last().map(lacks);
                stopped(&last.unwrap_or(Diagnostic::error(at, "")).message)
            }
            Some(ScriptFault::Steps) => stopped(&format!(
                "{MAIN_FILE} was stopped, as one call may take a million steps. It may loop for ever."
            )),
            Some(ScriptFault::Memory) => stopped(&format!(
                "{MAIN_FILE} was stopped, as one call may take 32 MB of memory."
            )),
            Some(ScriptFault::NoInterpreter) => stopped(&format!(
                "{MAIN_FILE} is not run, as the Lua interpreter is not loaded."
            )),
            Some(ScriptFault::Interpreter(text)) => stopped(&format!(
                "{MAIN_FILE} was stopped, as the Lua interpreter failed: {text}."
            )),
            Some(ScriptFault::Load(text)) => [Diagnostic::error(
                at,
                format!(
                    "Slurm won't start with this script, so it is left out: {}.",
                    without_place(text)
                ),
            )]
            .into(),
        }
    }
}
