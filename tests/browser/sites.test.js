// The sample documentation sites: each shows its demo, and won't build once the demo is stale.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, mkdtempSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { test } from "node:test";

import { button, see, visit } from "./harness.js";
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

async function tryScript(page, site) {
  await page.goto(`${site}/try.html`);
  await see(page, ".try .note", /from 2026-03-02 12:00/);
  const [script, account] = [page.getByLabel("Your batch script"), page.getByLabel("Account")];
  // Typed, as MkDocs takes `n`, `p` and `s` for shortcuts.
  await script.pressSequentially("#!/bin/bash\n#SBATCH --partition=main --time=4:00:00 -c4\n./solve <b>");
  await button(page, "Try it").click();
  await see(page, ".try [role=alert]", "Choose the account above");

  await account.selectOption("acct-a");
  await see(page, ".try .outcome", /would accept this script.*start after 11 h/s);
  await see(page, ".try .grant", /4 CPUs and 8000 MB of memory.*16 CPU-hours/s);
  await see(page, ".try tbody", /at once.*#SBATCH --time=2:59:00/s);
  assert.equal(await page.locator(".cm-editor, .stepper").count(), 0);

  await account.selectOption({ index: 2 });
  await see(page, ".try .pickers small", "MaxWall 2 h");
  await see(page, ".try .outcome", /would not start.*MaxWall/s);
  await script.fill("#!/bin/bash\n#SBATCH --mem=1T");
  assert.equal(await page.locator(".try .outcome").count(), 0);
  await script.press("Control+Enter");
  await see(page, ".try .outcome", /would refuse.*Memory specification can not be satisfied/s);
}

for (const { name, command, scenario } of SITES) {
  test(`the ${name} site embeds a demo, and checks it as it builds`, async (t) => {
    const folder = mkdtempSync(join(tmpdir(), "slurmscope-"));
    t.after(() => rmSync(folder, { recursive: true }));
    const source = join(folder, "source");
    cpSync(join("docs/sites", name), source, { recursive: true });
    const build = () => spawnSync(command[0], command.slice(1), { cwd: source, env, encoding: "utf8" });

    const fresh = build();
    assert.equal(fresh.status, 0, fresh.stderr);
    const site = await serve((path) => readFile(join(folder, "built", path)));
    const page = await visit(t, `${site}/`);
    await see(page, "slurm-scope .why h2", "job 3");
    if (name === "mkdocs") await t.test("its reader tries a script", () => tryScript(page, site));

    appendFileSync(join(source, scenario), "expect 3 State=RUNNING\n");
    const stale = build();
    assert.notEqual(stale.status, 0);
    assert.match(stale.stderr, /Job 3 has State=PENDING/);
  });
}
