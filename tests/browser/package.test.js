// The JavaScript package, packed and installed as its users get it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";

import { visit } from "./harness.js";
import { serve } from "./server.js";

const project = mkdtempSync(join(tmpdir(), "slurmscope-"));
after(() => rmSync(project, { recursive: true }));
const run = (program, ...words) => execFileSync(program, words, { cwd: project, encoding: "utf8" });
const packed = run("npm", "pack", "--silent", resolve("web/package")).trim();
writeFileSync(join(project, "package.json"), '{ "type": "module" }');
run("npm", "install", "--silent", "--offline", "--no-audit", `./${packed}`);

const CASE = resolve("docs/sites/mkdocs/docs/waiting.case");
const scenario = readFileSync(CASE, "utf8");
const SCRIPT = "#!/bin/sh\n#SBATCH --time=4:00:00\n";
const commandLine = (...words) => run(resolve("target/debug/slurmscope"), ...words);

test("in Node it answers as the command line does", async () => {
  writeFileSync(join(project, "use.js"), 'export { load } from "slurmscope";');
  const slurmscope = await (await import(join(project, "use.js"))).load();
  assert.deepEqual(slurmscope.why(scenario, 3), JSON.parse(commandLine("why", CASE, "3", "--json")));
  assert.deepEqual(slurmscope.replay(scenario).rows, commandLine("replay", CASE).trim().split("\n").map(JSON.parse));
  assert.equal(slurmscope.expand(scenario).text, commandLine("expand", CASE));
  assert.equal(slurmscope.draw(scenario, "map"), commandLine("draw", "map", CASE).trim());
  assert.equal(slurmscope.link(scenario, "https://example.org/"), commandLine("link", CASE, "--base=https://example.org/").trim());
  assert.deepEqual(slurmscope.queue(scenario), JSON.parse(commandLine("queue", CASE, "--json")));
  writeFileSync(join(project, "job.sh"), SCRIPT);
  assert.deepEqual(slurmscope.try(scenario, SCRIPT, { user: "bob" }), JSON.parse(commandLine("try", CASE, "job.sh", "--user=bob", "--json")));
  assert.deepEqual(slurmscope.check(scenario).failures, []);
  const conf = join(project, "nodes.conf");
  writeFileSync(conf, "NodeName=n1 CPUs=4\nInclude more.conf\n");
  assert.deepEqual(slurmscope.lint([{ name: conf, text: readFileSync(conf, "utf8") }]), JSON.parse(commandLine("lint", conf, "--json")));
  assert.deepEqual(slurmscope.diff(scenario, scenario).moved, []);
  assert.throws(() => slurmscope.why(scenario, 99), /99/);
});

test("it imports a paste or files as the command line does", async () => {
  const slurmscope = await (await import(join(project, "node_modules/slurmscope/node.js"))).load();
  const path = resolve("tests/samples/scontrol.txt");
  const text = readFileSync(path, "utf8");
  assert.equal(slurmscope.import([{ name: "scontrol.txt", text }]).scenario, commandLine("import", path));
  assert.deepEqual(slurmscope.import(`Hello\n${text}`).passed_over, [{ line: 1, text: "Hello" }]);
  assert.throws(() => slurmscope.import("Hello"), /scontrol/);
  assert.throws(() => slurmscope.import([text]), TypeError);
});

test("its types fit what it returns", async () => {
  const slurmscope = await (await import(join(project, "node_modules/slurmscope/node.js"))).load();
  const results = {
    why: slurmscope.why(scenario, 3),
    queue: slurmscope.queue(scenario),
    try: slurmscope.try(scenario, SCRIPT),
    choices: slurmscope.choices(readFileSync("docs/sites/mkdocs/docs/snapshot.case", "utf8")),
    import: slurmscope.import("Hello\nNodeName=n1"),
    replay: slurmscope.replay(`${scenario}sbatch --no-such-option\nsqueue\n`),
    check: slurmscope.check(`${scenario}expect 1 State=PENDING\n`),
    lint: slurmscope.lint("SelectType=select/cons_res\nKilWait=1", { release: "26.05" }),
    diff: slurmscope.diff(scenario, scenario.replace("CPUs=", "CPUs=1")),
  };
  const typed = Object.entries(results).map(([call, result]) => `export const ${call}Result: ReturnType<Slurmscope["${call}"]> = ${JSON.stringify(result)};`);
  writeFileSync(join(project, "typed.ts"), ['import type { Slurmscope } from "slurmscope";', ...typed].join("\n"));
  assert.equal(run(resolve("node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "nodenext", "typed.ts"), "");
});

test("it runs in a browser", async (t) => {
  const site = await serve(async (path) => (path === "/index.html" ? "" : readFile(join(project, "node_modules/slurmscope", path))));
  const page = await visit(t, `${site}/`);
  const reason = await page.evaluate(async (text) => (await (await import("/browser.js")).load()).why(text, 3).reason, scenario);
  assert.equal(reason, "Priority");
});

test("it runs a site's script, in a browser once it is prepared", async (t) => {
  const path = resolve("tests/cases/puzzles/site-script-reroutes.case");
  const [text, expected] = [readFileSync(path, "utf8"), JSON.parse(commandLine("why", path, "2", "--json")).summary];
  const slurmscope = await (await import(join(project, "node_modules/slurmscope/node.js"))).load();
  assert.equal(slurmscope.why(text, 2).summary, expected);
  const site = await serve(async (path) => (path === "/index.html" ? "" : readFile(join(project, "node_modules/slurmscope", path))));
  const page = await visit(t, `${site}/`);
  const ask = async ([text, prepares]) => {
    const slurmscope = await (await import("/browser.js")).load();
    if (prepares) await slurmscope.prepare(text);
    return slurmscope.why(text, 2).summary;
  };
  await assert.rejects(page.evaluate(ask, [text, false]), /prepare/);
  assert.equal(await page.evaluate(ask, [text, true]), expected);
});
