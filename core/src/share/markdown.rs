//! An answer as Markdown, for documentation.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::view::{Answer, Finding, Remedy, RemedyKind, book_address};

/// An answer as Markdown, without links.
pub fn markdown(answer: &Answer) -> String {
    written(answer, None)
}

/// The same, with links into the book of the app that is served at `site`.
pub fn linked_markdown(answer: &Answer, site: &str) -> String {
    written(answer, Some(site))
}

fn written(answer: &Answer, site: Option<&str>) -> String {
    let link = |words: &str, place: &Option<String>| match site.zip(place.as_deref()) {
        Some((site, place)) => format!(
            " ([{words}](<{}>))",
            destination(&book_address(site, place))
        ),
        None => String::new(),
    };
    let told = |finding: &Finding| plain(&finding.sentence) + &link("rule", &finding.rule);
    let list = |mark: &str, findings: &[Finding]| {
        Vec::from_iter(
            findings
                .iter()
                .map(|finding| format!("{mark} {}", told(finding))),
        )
    };
    let page = format!("**{}", link("what that means", &answer.page));
    let label = answer
        .certainty
        .label()
        .map(|label| format!("**{label}:** "));
    let cause = format!("{} {}", answer.summary, answer.outlook);
    let opening = [
        block("### ", &answer.question, ""),
        block("Slurm says: **", &answer.reason, &page),
        block("That means: ", &answer.meaning, ""),
        block(&label.unwrap_or_default(), cause.trim(), ""),
    ];
    let mut blocks: Vec<String> = opening.into_iter().flatten().collect();
    let mut section = |head: &str, rows: Vec<String>| {
        blocks.extend((!rows.is_empty()).then(|| format!("{head}\n{}", rows.join("\n"))));
    };
    section("#### Likely causes\n", list("1.", &answer.causes));
    section("#### Run next\n", code(&answer.next).collect());
    let funnel = answer
        .funnel
        .iter()
        .map(|sieve| format!("| {} | {} |", sieve.nodes, plain(&sieve.condition)));
    section("| Nodes | Condition |\n|--:|---|", funnel.collect());
    let blockers = answer.blockers.iter().flat_map(|blocker| {
        let place = if blocker.nodes.is_empty() {
            String::new()
        } else {
            format!("**{}**: ", plain(&blocker.nodes))
        };
        blocker
            .findings
            .iter()
            .map(move |finding| format!("- {place}{}", told(finding)))
    });
    section("#### In the way\n", blockers.collect());
    section("#### Step by step\n", list("1.", &answer.chain));
    section(
        "#### Fixes that were tried\n",
        answer.remedies.iter().map(remedy).collect(),
    );
    let untried = answer.untried.iter();
    section(
        "#### Fixes that were not tried\n",
        untried
            .map(|cure| fix(who(cure.kind), &cure.summary, &cure.lines))
            .collect(),
    );
    let note = block("", &answer.search_note, "");
    section("#### The search for fixes\n", note.into_iter().collect());
    section(
        "#### Could change this answer\n",
        list("-", &answer.caveats),
    );
    blocks.join("\n\n") + "\n"
}

/// What would end a link's angle brackets is encoded.
fn destination(address: &str) -> String {
    let encoded = |c: char| match c {
        '<' | '>' | '\\' | '\0'..=' ' => format!("%{:02X}", u32::from(c)),
        _ => c.into(),
    };
    address.chars().map(encoded).collect()
}

/// `None` for an empty text.
fn block(before: &str, text: &str, after: &str) -> Option<String> {
    (!text.is_empty()).then(|| format!("{before}{}{after}", plain(text)))
}

fn who(kind: RemedyKind) -> &'static str {
    match kind {
        RemedyKind::User => "You",
        RemedyKind::Administrator => "An administrator",
        RemedyKind::Configuration => "In the configuration",
    }
}

fn remedy(remedy: &Remedy) -> String {
    let replayed = match remedy.kind {
        RemedyKind::Configuration => ", replayed from the start",
        _ => "",
    };
    let words = format!("{} {}", remedy.summary, remedy.effect);
    let who = format!("{}{replayed}", who(remedy.kind));
    fix(&who, &words, &remedy.lines)
}

fn fix(who: &str, words: &str, lines: &[String]) -> String {
    let lines: String = code(lines).map(|line| line + "\n").collect();
    format!("{who}: {}\n\n{lines}", plain(words))
}

/// An indented block, unlike a fenced one, can't be closed by what it holds.
fn code(lines: &[String]) -> impl Iterator<Item = String> {
    let lines = lines.iter().flat_map(|line| line.split(['\n', '\r']));
    lines.map(|line| format!("    {line}"))
}

/// Keeps `code`, in which nothing has a meaning, and takes the meaning from every other mark.
fn plain(text: &str) -> String {
    let pieces: Vec<&str> = text.split('`').collect();
    let paired = pieces.len() % 2 == 1 && !text.contains("``");
    let mut escaped = String::new();
    for (place, piece) in pieces.iter().enumerate() {
        if place > 0 {
            escaped.push_str(if paired { "`" } else { "&#96;" });
        }
        for c in piece.chars() {
            match c {
                '\n' | '\r' => escaped.push(' '),
                _ if paired && place % 2 == 1 => escaped.push(c),
                '<' | '>' | '&' | '|' | '\\' => escaped.push_str(&format!("&#{};", u32::from(c))),
                '*' | '_' | '[' | ']' | '#' => escaped.extend(['\\', c]),
                _ => escaped.push(c),
            }
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::plain;

    #[test]
    fn users_text_stays_text() {
        assert_eq!(
            plain("<script> [a](b) `--mem=<4>`"),
            "&#60;script&#62; \\[a\\](b) `--mem=<4>`"
        );
        assert_eq!(plain("`<b>"), "&#96;&#60;b&#62;");
    }
}
