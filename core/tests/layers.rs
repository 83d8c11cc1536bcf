//! Imports run one way: between modules as in the table of docs/architecture.md, and between files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const CORE: &str = env!("CARGO_MANIFEST_DIR");

/// Such as `["select", "gres"]`.
type Module = Vec<String>;

/// The code of each module below `folder`, without tests and comments.
fn read_modules(folder: &Path, parent: &Module, found: &mut BTreeMap<Module, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let mut module = parent.clone();
        module.extend((name != "mod").then(|| name.clone()));
        if name.contains("test") || name == "bin" || name == "lib" {
            continue;
        } else if path.is_dir() {
            read_modules(&path, &module, found);
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let source = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let code = source.lines().filter(|line| !line.trim().starts_with("//"));
            found.insert(module, code.collect::<Vec<_>>().join("\n"));
        }
    }
}

/// The paths that `text` begins with, with braces multiplied out, and the text after them.
fn paths<'a>(text: &'a str, from: &Module) -> (Vec<Module>, &'a str) {
    let text = text.trim_start();
    if let Some(mut rest) = text.strip_prefix('{') {
        let mut all = Vec::new();
        loop {
            let (found, after) = paths(rest, from);
            all.extend(found);
            let end = after.find([',', '}']).unwrap();
            rest = &after[end + 1..];
            if after[end..].starts_with('}') {
                return (all, rest);
            }
        }
    }
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let mut path = from.clone();
    match &text[..text.len() - rest.len()] {
        "crate" => path.clear(),
        "super" => drop(path.pop()),
        name => path.push(name.into()),
    }
    match rest.strip_prefix("::") {
        Some(rest) => paths(rest, &path),
        None => (vec![path], rest),
    }
}

/// For each module, those whose items it names.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let mut modules = BTreeMap::new();
    read_modules(&Path::new(CORE).join("src"), &Vec::new(), &mut modules);
    let used_by = |module: &Module, code: &str| {
        let starts = code
            .match_indices("crate::")
            .chain(code.match_indices("super::"));
        starts
            .filter(|(at, _)| !code[..*at].ends_with("::") && !code[..*at].ends_with("(in "))
            .flat_map(|(at, _)| paths(&code[at..], module).0)
            .filter_map(|path| {
                let mut prefixes = (1..=path.len()).rev().map(|length| path[..length].to_vec());
                prefixes.find(|prefix| modules.contains_key(prefix))
            })
            .collect()
    };
    let uses = |(module, code): (&Module, &String)| (module.clone(), used_by(module, code));
    modules.iter().map(uses).collect()
}

#[test]
fn a_module_uses_only_those_before_it() {
    let page = fs::read_to_string(format!("{CORE}/../docs/architecture.md")).unwrap();
    let layers: Vec<&str> = page
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split('`').next())
        .take_while(|name| !name.starts_with("bin"))
        .collect();
    let place = |module: &Module| {
        let place = layers.iter().position(|layer| *layer == module[0]);
        place.unwrap_or_else(|| panic!("the table lacks {}", module[0]))
    };
    let mut upward = Vec::new();
    for (module, used) in imports() {
        let later = used.iter().filter(|other| place(other) > place(&module));
        upward.extend(later.map(|other| format!("{} uses {}", module.join("::"), other[0])));
    }
    assert_eq!(upward, Vec::<String>::new());
}

/// A folder's `mod.rs` and the files in it may use each other.
#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut imports = imports();
    for (module, used) in &mut imports {
        used.retain(|other| !module.starts_with(other) && !other.starts_with(module));
    }
    let leads_back = |start: &&Module| {
        let (mut seen, mut ahead) = (BTreeSet::new(), vec![*start]);
        while let Some(module) = ahead.pop() {
            ahead.extend(imports[module].iter().filter(|next| seen.insert(*next)));
        }
        seen.contains(start)
    };
    let in_circles = imports.keys().filter(leads_back);
    let names: Vec<String> = in_circles.map(|module| module.join("::")).collect();
    assert_eq!(names, Vec::<String>::new());
}
