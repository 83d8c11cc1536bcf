// The sample documentation sites: each shows its demo, and won't build once the demo is stale.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, mkdtempSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { test } from "node:test";

import { see, visit } from "./harness.js";
import { serve } from "./server.js";

const SITES = [
  { name: "mkdocs", command: ["mkdocs", "build", "--strict", "--site-dir", "../built"], scenario: "docs/waiting.case" },
  { name: "sphinx", command: ["sphinx-build", "--fail-on-warning", ".", "../built"], scenario: "waiting.case" },
];
const env = {
  ...process.env,
  PATH: resolve("target/debug") + delimiter + process.env.PATH,
  SLURMSCOPE_DIST: resolve("dist"),
};

for (const { name, command, scenario } of SITES) {
  test(`the ${name} site embeds a demo, and checks it as it builds`, async (t) => {
    const folder = mkdtempSync(join(tmpdir(), "slurmscope-"));
    t.after(() => rmSync(folder, { recursive: true }));
    const source = join(folder, "source");
    cpSync(join("docs/sites", name), source, { recursive: true });
    const build = () => spawnSync(command[0], command.slice(1), { cwd: source, env, encoding: "utf8" });

    const fresh = build();
    assert.equal(fresh.status, 0, fresh.stderr);
    const page = await visit(t, `${await serve((path) => readFile(join(folder, "built", path)))}/`);
    await see(page, "slurm-scope .why h2", "job 3");

    appendFileSync(join(source, scenario), "expect 3 State=RUNNING\n");
    const stale = build();
    assert.notEqual(stale.status, 0);
    assert.match(stale.stderr, /Job 3 has State=PENDING/);
  });
}
