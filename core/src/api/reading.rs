//! What a scenario's text was understood to mean, for editors.

use alloc::vec::Vec;

use crate::model::diagnostic;
use crate::model::span::Span;
use crate::view::{Diagnostic, Place, Severity};

pub fn diagnostics(text: &str, found: &[diagnostic::Diagnostic]) -> Vec<Diagnostic> {
    let lines: Vec<&str> = text.lines().collect();
    let convert = |found: &diagnostic::Diagnostic| Diagnostic {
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
