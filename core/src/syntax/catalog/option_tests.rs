//! Holds the typed tables of options against the catalog, from which the docs are written.

use alloc::vec::Vec;

use super::Catalog;
use crate::model::command::CommandOption;
use crate::model::option::JobOption;
use crate::model::scenario::Standing;

fn modelled(scope: &'static str) -> Vec<&'static str> {
    let catalog = Catalog::load();
    let entries = catalog.scope(scope).entries.iter();
    sorted(
        entries
            .filter(|entry| matches!(entry.standing, Standing::Used | Standing::Unverified))
            .map(|entry| entry.name),
    )
}

fn sorted(names: impl Iterator<Item = &'static str>) -> Vec<&'static str> {
    let mut names = Vec::from_iter(names);
    names.sort_unstable();
    names
}

#[test]
fn the_table_has_the_modelled_options_of_sbatch() {
    // Mail plays no part, but a bad `--mail-type` is refused.
    let options = JobOption::all().filter(|option| *option != JobOption::MailType);
    let names = options.map(JobOption::name).chain(["--wrap"]);
    assert_eq!(sorted(names), modelled("sbatch"));
}

#[test]
fn the_table_has_the_modelled_fields_of_an_update() {
    let fields = JobOption::all().filter_map(|option| option.row().update);
    let without_option = ["JobId", "EndTime", "NumCPUs"];
    assert_eq!(
        sorted(fields.chain(without_option)),
        modelled("scontrol update job")
    );
}

#[test]
fn what_a_row_does_with_a_field_it_names() {
    for option in JobOption::all() {
        let row = option.row();
        assert!(row.fix_update.is_none() || row.update.is_some(), "{option}");
        assert!(row.import.is_none() || row.shown.is_some(), "{option}");
    }
}

#[test]
fn the_options_of_other_commands_are_listed() {
    let catalog = Catalog::load();
    for option in CommandOption::ALL {
        let mut entries = catalog.scopes.iter().flat_map(|scope| &scope.entries);
        assert!(entries.any(|entry| entry.name == option.name()), "{option}");
    }
}
