// Links, files and pictures that leave the page.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";

import { SITE, button, linkTo, saved, see, visit } from "./harness.js";

const ONE_NODE = "-- slurm.conf --\nNodeName=secret1\nPartitionName=p Nodes=ALL Default=YES\n";

test("a job's name stays text in the page and in every export", async (t) => {
  const name = "<script>document.title=1</script>";
  const commands = `sbatch -J '${name}' -t5\nsbatch -J =1+1 -t5\nsbatch -J '${name}' -d singleton -t5\nsqueue -o %j\nrun 6`;
  const page = await visit(t, linkTo(`${name}\n${ONE_NODE}-- commands --\n${commands}`));
  await see(page, ".queue", name);
  await see(page, ".queue", "=1+1");
  await see(page, ".story", name);
  await button(page, "Terminal").click();
  await see(page, ".log pre", name);
  assert.equal(await page.locator(".app script").count(), 0);
  for (const file of ["timeline as SVG", "map as SVG"]) {
    const svg = await saved(page, `Save the ${file}`);
    const parts = await page.evaluate((svg) => [...new DOMParser().parseFromString(svg, "image/svg+xml").querySelectorAll("*")].map(({ tagName }) => tagName), svg);
    assert.deepEqual([...new Set(parts)].sort(), ["g", "path", "pattern", "svg", "text", "title"]);
  }
  const answer = await saved(page, "Save the answer as Markdown");
  assert.match(answer, /^### Why does job 3 wait/);
  assert.doesNotMatch(answer.replace(/`[^`]*`|^ {4}.*/gm, ""), /<script/);
  await button(page, "Workload").click();
  await see(page, ".boards", "Utilisation");
  assert.match(await saved(page, "Save the jobs as CSV"), /^2,'=1\+1,/m);
});

test("private names are replaced, and the link is copied", async (t) => {
  const page = await visit(t, linkTo(`${ONE_NODE}-- commands --\nzoe$ sbatch -J thesis\nzoe$ sbatch\nschedule`));
  await see(page, ".queue", "thesis");
  await button(page, "Share").click();
  await button(page, "Replace private names").click();
  await see(page, ".toast", "replaced");
  assert.doesNotMatch(await saved(page, "Save as a file"), /zoe|thesis|secret/);
  await page.locator(".queue", { hasNotText: "thesis" }).waitFor();
  await button(page, "Copy link").click();
  await see(page, ".toast", "Copied");
  const other = await visit(t, await page.evaluate(() => navigator.clipboard.readText()));
  await see(other, ".reason", "Resources");
  assert.doesNotMatch(await other.locator(".app").innerText(), /zoe|thesis|secret/);
});

test("a link too long for mail offers a file, without passwords", async (t) => {
  const noise = Array.from({ length: 100 }, (_, n) => `# ${createHash("sha256").update(String(n)).digest("hex")}\n`);
  const page = await visit(t, linkTo(`${ONE_NODE}AccountingStoragePass=hunter2\n${noise.join("")}`));
  await see(page, ".map", "secret1");
  await button(page, "Share").click();
  await see(page, "dialog .caution", "Send the file instead");
  const file = await saved(page, "Save as a file");
  assert.ok(file.includes(noise[99]) && !file.includes("hunter2"));
});

test("a link that was cut short or is too new says so, and the page still works", async (t) => {
  const page = await visit(t, linkTo(ONE_NODE).slice(0, -10));
  await see(page, ".toast", "cut short");
  await see(page, ".why h2", "job 5");
  await page.goto(`${SITE}#v2&z=abc`);
  await see(page, ".toast", "newer version");
});
