//! What a scenario's text was understood to mean, for editors.

use alloc::string::ToString;
use alloc::vec::Vec;

use crate::explain::caveats;
use crate::model::diagnostic;
use crate::model::scenario::{self, Scenario, Standing};
use crate::model::span::Span;
use crate::view::{Diagnostic, Place, Reading, Setting, Severity, Treatment};

/// A long list of jobs repeats the same few options.
const MOST_SETTINGS: usize = 20_000;

pub fn reading(text: &str, scenario: &Scenario, found: &[diagnostic::Diagnostic]) -> Reading {
    let (lines, config): (Vec<&str>, _) = (text.lines().collect(), &scenario.config);
    let setting = |setting: &scenario::Setting| Setting {
        name: setting.name.into(),
        place: place(&lines, setting.span),
        treatment: match setting.standing {
            Standing::Used => Treatment::Used,
            Standing::Unverified => Treatment::Unverified,
            Standing::Irrelevant => Treatment::Irrelevant,
            Standing::NotModelled => Treatment::NotModelled,
        },
    };
    let in_files = |setting: &&scenario::Setting| setting.span.end > setting.span.start;
    Reading {
        diagnostics: diagnostics(text, found),
        settings: scenario
            .settings
            .iter()
            .filter(in_files)
            .take(MOST_SETTINGS)
            .map(setting)
            .collect(),
        assumptions: scenario.assumptions.iter().map(Into::into).collect(),
        release: config.release.to_string(),
        release_caveat: caveats::release(config.release),
        partitions: config
            .partitions
            .iter()
            .map(|partition| partition.name.clone())
            .collect(),
        users: scenario
            .users
            .iter()
            .map(|user| user.name.clone())
            .collect(),
    }
}

pub fn diagnostics(text: &str, found: &[diagnostic::Diagnostic]) -> Vec<Diagnostic> {
    let lines: Vec<&str> = text.lines().collect();
    let may_be_slip = |found: &&diagnostic::Diagnostic| {
        use diagnostic::Severity::{Error, Warning};
        matches!(found.severity, Error | Warning)
    };
    let spans = found.iter().filter(may_be_slip).map(|found| found.span);
    let corrections = super::editing::corrections(text, spans.collect());
    let correction = |found| corrections.get(&Some(found).filter(may_be_slip)?.span);
    let convert = |found| Diagnostic {
        correction: correction(found).cloned(),
        severity: match found.severity {
            diagnostic::Severity::Error => Severity::Error,
            diagnostic::Severity::Warning | diagnostic::Severity::NotModelled => Severity::Warning,
            diagnostic::Severity::Note => Severity::Note,
        },
        place: place(&lines, found.span),
        message: found.message.clone(),
        hints: found.hint.iter().cloned().collect(),
    };
    found.iter().map(convert).collect()
}

fn place(lines: &[&str], span: Span) -> Place {
    let line = lines
        .get(span.line.saturating_sub(1) as usize)
        .unwrap_or(&"");
    let column = |offset: u32| {
        line[..line.floor_char_boundary(offset as usize)]
            .encode_utf16()
            .count() as u32
    };
    Place {
        line: span.line,
        from: column(span.start),
        to: column(span.end),
    }
}
