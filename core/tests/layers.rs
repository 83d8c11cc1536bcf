//! Imports run one way: a module uses only those before it in the table of docs/architecture.md.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                sources(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

#[test]
fn imports_run_one_way() {
    let core = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(core.join("../docs/architecture.md")).unwrap();
    let layers: Vec<&str> = page
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split('`').next())
        .take_while(|name| !name.starts_with("bin"))
        .collect();
    assert_eq!(
        layers.len() + 2,
        fs::read_dir(core.join("src")).unwrap().count(),
        "all but bin and lib.rs"
    );
    let mut upward = Vec::new();
    for (place, layer) in layers.iter().enumerate() {
        for path in sources(&core.join("src").join(layer)) {
            let text = fs::read_to_string(&path).unwrap();
            let source = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let is_test = path
                .strip_prefix(core)
                .unwrap()
                .to_string_lossy()
                .contains("test");
            let used = layers[place + 1..]
                .iter()
                .filter(|later| !is_test && source.contains(&format!("crate::{later}")));
            upward.extend(used.map(|later| format!("{} uses {later}", path.display())));
        }
    }
    assert_eq!(upward, Vec::<String>::new());
}
