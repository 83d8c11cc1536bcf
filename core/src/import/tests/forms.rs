//! The ways in which editors, mail and habit write the same text.

use super::{CONFIGURATION, imported, imported_with, pasted, sample};
use crate::api::{import, replay};

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

/// Changes the key before the first `=` of each word that isn't an option.
fn with_keys(text: &str, change: fn(&str) -> String) -> String {
    let word = |word: &str| match word.split_once('=') {
        Some((start, value)) if !start.starts_with('-') => {
            let before = start.trim_end_matches(|c: char| c.is_alphabetic() || "/_".contains(c));
            format!("{before}{}={value}", change(&start[before.len()..]))
        }
        _ => word.into(),
    };
    each_line(text, |line| match line.split_once(" = ") {
        Some((key, value)) => format!("{} = {value}", change(key)),
        None => line.split(' ').map(word).collect::<Vec<_>>().join(" "),
    })
}

type Form = (&'static str, fn(&str) -> String);

const FORMS: [Form; 10] = [
    ("CR", |text| text.replace('\n', "\r")),
    ("CRLF", |text| text.replace('\n', "\r\n")),
    ("a byte-order mark", |text| format!("\u{feff}{text}")),
    ("trailing spaces", |text| text.replace('\n', " \t\n")),
    ("no last line end", |text| text.trim_end().into()),
    ("a tab for each space", |text| text.replace(' ', "\t")),
    ("a tab for each gap", |text| {
        each_line(text, |line| {
            let indent = &line[..line.len() - line.trim_start().len()];
            format!(
                "{indent}{}",
                line.split_whitespace().collect::<Vec<_>>().join(
                    if line.contains(['=', '#', '$']) {
                        "\t"
                    } else {
                        " "
                    }
                )
            )
        })
    }),
    ("no-break spaces", |text| text.replace(' ', "\u{a0}")),
    ("lower-case keys", |text| with_keys(text, str::to_lowercase)),
    ("upper-case keys", |text| with_keys(text, str::to_uppercase)),
];

/// What the scenario does and holds, whatever its lines look like.
fn outcome(scenario: &str) -> (String, Vec<String>) {
    let reports = "-- commands --\nalice$ sbatch -N2\nrun 30\nschedule\nscontrol show node\nscontrol show job\n\
                   scontrol show partition\nsacctmgr -P show assoc\nsacctmgr -P show qos\n";
    let played = replay(&format!("{scenario}\n{reports}"));
    let without_line = |row: &str| {
        let mut row: serde_json::Value = serde_json::from_str(row).unwrap();
        row["line"].take();
        row.to_string()
    };
    let messages = played.diagnostics.into_iter().map(|found| found.message);
    (each_line(&played.text, without_line), messages.collect())
}

#[test]
fn the_form_of_a_file_changes_nothing() {
    let with_script = [&CONFIGURATION[..], &["harvest.sh"]].concat();
    let imports: [&[&str]; 7] = [
        &with_script,
        &["scontrol.txt"],
        &["tables.txt"],
        &["nodes.conf", "dump.cfg"],
        &["rest.json"],
        &["sacct.txt"],
        &["trace.swf"],
    ];
    let mut differing = Vec::new();
    for names in imports {
        let clean = outcome(&imported(names));
        for (form, change) in FORMS {
            // The empty cells of a ruled table can't be told once its columns are gone.
            let destroys = names == ["tables.txt"] && form == "a tab for each gap";
            if !destroys && outcome(&imported_with(names, change)) != clean {
                differing.push((names[0], form));
            }
        }
    }
    assert_eq!(differing, []);
}

#[test]
fn the_form_of_a_scenario_changes_nothing() {
    let scenario = imported(&[&CONFIGURATION[..], &["harvest.sh"]].concat());
    let clean = outcome(&scenario);
    for (form, change) in FORMS {
        assert_eq!(outcome(&pasted(&change(&scenario))), clean, "{form}");
    }
}

#[test]
fn mail_quoting_and_prose_are_passed_over() {
    for name in ["scontrol.txt", "tables.txt", "rest.json"] {
        let (text, mail) = (
            sample(name),
            each_line(&sample(name), |line| format!("> >   {line}")),
        );
        let mail =
            format!("On Monday you wrote:\n> Here it is.\n{mail}>\nWhy does it wait?\n\nRegards\n");
        assert_eq!(pasted(&mail), pasted(&text), "{name}");
    }
}

#[test]
fn a_table_from_a_spreadsheet_or_a_mail_keeps_all_its_rows() {
    let text = sample("sacct.txt");
    let quoted = |mark: &str| {
        each_line(&text, |line| {
            format!("\"{}\"", line.replace('|', &format!("\"{mark}\"")))
        })
    };
    let clean = pasted(&text);
    assert_eq!(clean.matches("sbatch").count(), 2);
    for (form, changed) in [
        ("tabs", text.replace('|', "\t")),
        ("spaces", text.replace('|', "| ")),
        ("semicolons", text.replace('|', ";")),
        ("quotes and commas", quoted(",")),
        ("quotes and bars", quoted("|")),
        ("a blank line", text.replace("\n7.", "\n  \n7.")),
    ] {
        assert_eq!(pasted(&changed), clean, "{form}");
    }
}

#[test]
fn double_spacing_and_a_terminal_s_colours_change_nothing() {
    for name in ["scontrol.txt", "tables.txt", "sacct.txt", "trace.swf"] {
        let text = sample(name);
        let coloured = each_line(&text, |line| format!("\x1b[01;32m{line}\x1b[0m\x1b[K"));
        assert_eq!(pasted(&coloured), pasted(&text), "{name}");
        assert_eq!(pasted(&text.replace('\n', "\n\n")), pasted(&text), "{name}");
    }
}

#[test]
fn a_date_that_could_be_read_two_ways_is_named() {
    let text = sample("sacct.txt").replace("2024-03-04T", "04/03/2024 ");
    let fault = import(&[("", &text)]).unwrap_err();
    assert!(
        fault.starts_with("Line 2 has the time `04/03/2024 09:00:00`"),
        "{fault}"
    );
}
