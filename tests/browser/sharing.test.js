// Links, files and pictures that leave the page.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { inflateSync } from "node:zlib";

import { SITE, assertAccessible, button, drop, enter, find, linkTo, saved, see, visit } from "./harness.js";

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
    assert.deepEqual([...new Set(parts)].sort(), ["g", "path", "pattern", "svg", "text"]);
  }
  const answer = await saved(page, "Save the answer as Markdown");
  assert.match(answer, /^### Why does job 3 wait/);
  assert.doesNotMatch(answer.replace(/`[^`]*`|^ {4}.*/gm, ""), /<script/);
  await button(page, "Workload").click();
  await see(page, ".boards", "Utilisation");
  assert.match(await saved(page, "Save the jobs as CSV"), /^2,'=1\+1,/m);
});

const OTHER_NAMES = { name: /Use other names/ };
const PRIVATE = `Why does zoe wait?\n${ONE_NODE.replace("=p ", "=smithlab ")}-- commands --\nzoe$ sbatch -J thesis\nzoe$ sbatch\nschedule`;
const NAMES = /zoe|thesis|secret|smithlab/;

/** Opens the dialog, turns other names on, and gives the link. */
async function renamedLink(page) {
  await button(page, "Share").click();
  await page.getByRole("checkbox", OTHER_NAMES).check();
  await see(page, ".outgoing", "node1");
  await button(page, "Copy link").click();
  await see(page, ".toast", "Copied");
  return page.evaluate(() => navigator.clipboard.readText());
}

test("other names change only the copy, which opens on the same stage and job", async (t) => {
  const page = await visit(t, linkTo(PRIVATE).replace("&", "&step=8/2@smithlab/fit&job=2&"));
  await see(page, ".why h2", "job 2");
  const step = await page.locator(".decision strong").first().innerText();
  const other = await visit(t, await renamedLink(page));
  assert.doesNotMatch(await saved(page, "Save as a file"), NAMES);
  await see(other, ".why h2", "job 2");
  await see(other, ".decision", step);
  await see(other, ".story", "Why does user1 wait?");
  await see(other, ".queue", "job-a");
  assert.doesNotMatch(await other.locator(".app").innerText(), NAMES);
  await page.reload();
  await see(page, ".queue", "thesis");
});

test("a link opens on the chosen node", async (t) => {
  const page = await visit(t, linkTo(PRIVATE));
  await page.locator(".map [data-node]").first().click({ position: { x: 8, y: 8 } });
  await see(page, ".why h2", "secret1");
  await see(await visit(t, await renamedLink(page)), ".why h2", "node1");
});

test("a link and its file hold the view and the pinned run, and no secret of either run", async (t) => {
  const page = await visit(t, linkTo(PRIVATE.replace("NodeName", "AccountingStoragePass=hunter2\nNodeName")));
  await button(page, "Compare").click();
  await button(page, "Pin this run").click();
  await enter(page, "scancel 1");
  await enter(page, "schedule");
  const link = await renamedLink(page);
  const pinned = inflateSync(Buffer.from(new URLSearchParams(link).get("pinned"), "base64url")).toString();
  assert.match(pinned, /node1/);
  assert.doesNotMatch(pinned, new RegExp(`${NAMES.source}|hunter2|scancel`));
  const other = await visit(t, link);
  await see(other, ".comparison ins", "scancel 1");
  assert.doesNotMatch(await other.locator(".app").innerText(), NAMES);

  await button(other, "Unpin").click();
  await button(other, "Pin this run").waitFor();
  await drop(other, { "sent.txt": await saved(page, "Save as a file") });
  await see(other, ".comparison ins", "scancel 1");
  await other.reload();
  await see(other, ".comparison ins", "scancel 1");
});

test("the dialog shows all that leaves, and an imported cluster leaves under other names", async (t) => {
  const page = await visit(t);
  await drop(page, {
    "slurm.conf": `# Call 555-0100.\nAccountingStoragePass=hunter2\n${ONE_NODE.split("--\n")[1]}`,
    "job.sh": "#!/bin/bash\n#SBATCH -t 5 --mail-user=zoe@example.org\nmysql -phunter2\nsleep 60\n",
  });
  await see(page, ".map", "secret1");
  await button(page, "Share").click();
  assert.ok(await page.getByRole("checkbox", OTHER_NAMES).isChecked());
  await see(page, ".outgoing", "node1");
  await page.getByRole("checkbox", OTHER_NAMES).uncheck();
  await see(page, ".outgoing", "secret1");
  await see(page, ".left-out", "what scripts do besides");
  await assertAccessible(page);
  const file = await saved(page, "Save as a file");
  const packed = new URLSearchParams(await page.getByLabel("Link", { exact: true }).inputValue()).get("z");
  assert.equal(inflateSync(Buffer.from(packed, "base64url")).toString(), file);
  const words = (text) => text.trim().split(/\s+/);
  assert.deepEqual(words(await page.locator(".outgoing").innerText()), words(file));
  assert.match(file, /#SBATCH -t 5\nsleep 1m/);
  assert.doesNotMatch(file, /hunter2|555|zoe/);
});

test("a link too long for mail offers a file", async (t) => {
  const noise = Array.from({ length: 100 }, (_, n) => `# ${createHash("sha256").update(String(n)).digest("hex")}\n`);
  const page = await visit(t, linkTo(`${ONE_NODE}-- commands --\n${noise.join("")}`));
  await see(page, ".map", "secret1");
  await button(page, "Share").click();
  await see(page, "dialog .caution", "Send the file instead");
  assert.ok((await saved(page, "Save as a file")).includes(noise[99]));
  assert.equal((await saved(page, "save the link as a file")).trim(), await page.getByLabel("Link", { exact: true }).inputValue());
});

test("a link that was cut short or is too new says so, and the page still works", async (t) => {
  const page = await visit(t, linkTo(ONE_NODE).slice(0, -10));
  await see(page, ".toast", "cut short");
  await see(page, ".why h2", "job 5");
  await page.goto(`${SITE}#v2&z=abc`);
  await see(page, ".toast", "newer version");
});

test("Back returns from a link to the scenario that was on screen", async (t) => {
  const page = await visit(t);
  await enter(page, "sbatch -J mine");
  await page.goto(linkTo(PRIVATE));
  await see(page, ".queue", "thesis");
  await page.goto(linkTo(PRIVATE.replaceAll("thesis", "second")));
  await see(page, ".queue", "second");
  await page.goBack();
  await see(page, ".queue", "thesis");
  await page.goBack();
  await see(page, ".queue", "mine");
  await page.goForward();
  await see(page, ".queue", "thesis");
});

test("the smallest case of an imported cluster is still shared under other names", async (t) => {
  const page = await visit(t);
  await drop(page, { "slurm.conf": "NodeName=secret1\nPartitionName=p Nodes=ALL Default=YES\n" });
  await page.locator(".toast .report").waitFor();
  for (const command of ["sbatch -t9", "sbatch -t5", "schedule"]) await enter(page, command);
  await find(page, "2");
  await button(page, "Show me the smallest case").click();
  await page.getByLabel("Use other names").uncheck();
  await see(page, ".outgoing", "secret1");
  await button(page, "Open it").click();
  await see(page, ".story", "Cut down");
  await page.reload();
  await button(page, "Share").click();
  await see(page, ".outgoing", "NodeName=");
  assert.doesNotMatch(await page.locator(".outgoing").innerText(), /secret1/);
});
