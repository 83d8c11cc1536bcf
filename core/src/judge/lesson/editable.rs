//! What a lesson's `Edit:` lets the learner change.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::model::option::JobOption;
use crate::syntax::catalog::Catalog;

use crate::syntax::values::is_any;

/// Fields of `scontrol update` that change what an option does, besides the option's own. A
/// job's CPUs stand in three fields, which must be changed together.
const RELATED_FIELDS: [(&str, JobOption); 6] = [
    ("OverSubscribe", JobOption::Exclusive),
    ("NumCPUs", JobOption::CpusPerTask),
    ("MinCPUsNode", JobOption::CpusPerTask),
    ("NumCPUs", JobOption::Ntasks),
    ("NumCPUs", JobOption::Nodes),
    ("NumTasks", JobOption::Nodes),
];

/// The names under which the catalog lists what `name` spells.
fn listed<'a>(catalog: &'a Catalog, name: &'a str) -> impl Iterator<Item = &'static str> + 'a {
    let is_spelt =
        move |spelling: &str| spelling == name || (name.len() > 2 && is_any(spelling, &[name]));
    let entries = catalog.scopes.iter().flat_map(|scope| &scope.entries);
    entries
        .filter(move |entry| entry.spellings().any(is_spelt))
        .map(|entry| entry.name)
}

/// An option that may be edited may also be changed in the queue, with `scontrol update`.
pub fn settings(names: &[String]) -> Vec<&'static str> {
    let catalog = Catalog::load();
    let mut settings: Vec<_> = names
        .iter()
        .flat_map(|name| listed(catalog, name))
        .collect();
    let own = JobOption::all().filter_map(|option| Some((option.row().update?, option)));
    let updates = own.chain(RELATED_FIELDS);
    let fields: Vec<_> = updates
        .filter(|(_, option)| settings.contains(&option.name()))
        .collect();
    settings.extend(fields.into_iter().map(|(field, _)| field));
    settings
}

pub fn faults(names: &[String]) -> Vec<String> {
    let catalog = Catalog::load();
    let unknown = names
        .iter()
        .filter(|name| listed(catalog, name).next().is_none());
    let fault = |name: &String| {
        let near = catalog.scopes.iter().find_map(|scope| scope.nearest(name));
        let hint = near.map(|near| format!(" Did you mean `{near}`?"));
        format!(
            "`Edit:` names `{name}`, which is no setting or option.{}",
            hint.unwrap_or_default()
        )
    };
    unknown.map(fault).collect()
}
