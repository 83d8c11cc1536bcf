//! The manual's page on what is modelled, written from the table.

use std::fmt::Write;

use super::{Catalog, CatalogScope};
use crate::model::arrange::Arrange;
use crate::model::scenario::Standing;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/modelled.md");

const INTRODUCTION: &str = "# What is modelled

Every setting and option has one of four standings, which the app shows on its line.

| Standing | Meaning |
|---|---|
| used | It acts as in Slurm, and is in at least three recordings of real Slurm that agree. |
| unverified | It is modelled, but in fewer recordings than that. |
| irrelevant | It can't change which job runs where or when. |
| not modelled | Slurm acts on it and Slurmscope doesn't. The line gets a warning, and answers mention it. |

The sections named Output do the same for the fields that an [import](importing.md) takes. A field that is not modelled
is listed among the assumptions whenever it says something.

`tests/agreement --write` writes this page from the tables in `core/src/syntax/catalog`.
";

fn section(page: &mut String, scope: &CatalogScope) -> std::fmt::Result {
    writeln!(
        page,
        "\n## {}\n\n| Name | Standing | Meaning |\n|---|---|---|",
        scope.name
    )?;
    for row in scope
        .entries
        .chunk_by(|a, b| (a.help, a.standing) == (b.help, b.standing))
    {
        let names: Vec<&str> = row.iter().flat_map(|entry| entry.spellings()).collect();
        let standing = match row[0].standing {
            Standing::Used => "used",
            Standing::Unverified => "unverified",
            Standing::Irrelevant => "irrelevant",
            Standing::NotModelled => "**not modelled**",
        };
        writeln!(
            page,
            "| `{}` | {standing} | {} |",
            names.join("`, `"),
            row[0].help.replace('|', "\\|")
        )?;
    }
    Ok(())
}

fn output_sections(page: &mut String) -> std::fmt::Result {
    let mut record = "";
    for row in super::output::all() {
        if std::mem::replace(&mut record, row.record) != row.record {
            writeln!(
                page,
                "\n## Output: {record}\n\n| Field | Standing | Meaning |\n|---|---|---|"
            )?;
        }
        let standing = match row.standing {
            Standing::Irrelevant => "irrelevant",
            Standing::NotModelled => "**not modelled**",
            _ => "read",
        };
        writeln!(
            page,
            "| `{}` | {standing} | {} |",
            row.names.replace(' ', "`, `"),
            row.help
        )?;
    }
    Ok(())
}

#[test]
fn the_page_is_current() {
    let mut page = String::from(INTRODUCTION);
    for scope in &Catalog::load().scopes {
        section(&mut page, scope).unwrap();
    }
    output_sections(&mut page).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    let current = std::fs::read_to_string(PAGE).unwrap() == page;
    assert!(
        current,
        "docs/modelled.md is stale: run this test with UPDATE_DOCS=1"
    );
}

#[test]
fn every_row_is_whole_and_every_name_is_its_own() {
    for line in super::TABLE
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with(['#', '[']))
    {
        let columns: Vec<&str> = line.splitn(4, '|').map(str::trim).collect();
        let known = ["used", "unverified", "irrelevant", "unmodelled"].contains(&columns[1]);
        assert!(known && columns[3].ends_with('.'), "{line}");
    }
    for scope in &Catalog::load().scopes {
        let mut names: Vec<&str> = scope
            .entries
            .iter()
            .flat_map(|entry| entry.spellings())
            .collect();
        names.arrange();
        assert_eq!(
            names.windows(2).find(|pair| pair[0] == pair[1]),
            None,
            "{}",
            scope.name
        );
    }
}
