//! The engine prints the same bytes as WebAssembly as the native program does.
//!
//! It runs in Node, and needs the program built: `target/debug/slurmscope`, or `$SLURMSCOPE`.

#![cfg(target_arch = "wasm32")]

use wasm_bindgen::prelude::*;
use wasm_bindgen_test::wasm_bindgen_test;

const TOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const CASES_PER_FAMILY: usize = 3;

#[wasm_bindgen(inline_js = r#"
    import { execFileSync } from "node:child_process";
    import { readFileSync, readdirSync } from "node:fs";
    export const list = (folder) => readdirSync(folder).sort().map((name) => `${folder}/${name}`);
    export const read = (file) => readFileSync(file, "utf8");
    export const replay_natively = (program, file) =>
        execFileSync(process.env.SLURMSCOPE ?? program, ["replay", file], { stdio: "pipe" }).toString();
"#)]
extern "C" {
    fn list(folder: &str) -> Vec<String>;
    fn read(file: &str) -> String;
    fn replay_natively(program: &str, file: &str) -> String;
}

fn cases(folder: &str) -> impl Iterator<Item = String> + use<> {
    list(folder)
        .into_iter()
        .filter(|file| file.ends_with(".case"))
}

#[wasm_bindgen_test]
fn every_family_and_example_replays_as_it_does_natively() {
    let families = list(&format!("{TOP}/tests/cases/generated"));
    let generated = families
        .iter()
        .flat_map(|family| cases(family).take(CASES_PER_FAMILY));
    let files: Vec<String> = generated
        .chain(cases(&format!("{TOP}/web/examples")))
        // The Lua interpreter is a module of its own, which the browser's tests load.
        .filter(|file| !read(file).contains("-- job_submit.lua --"))
        .collect();
    assert!(files.len() > CASES_PER_FAMILY * families.len());
    for file in files {
        let native = replay_natively(&format!("{TOP}/target/debug/slurmscope"), &file);
        assert!(native.contains("\"jobs\""), "{file}");
        assert_eq!(slurmscope::api::replay(&read(&file)).text, native, "{file}");
    }
}
