// The main job from end to end: bring a cluster, make a job wait, step, read why, and share.

import assert from "node:assert/strict";
import { inflateSync } from "node:zlib";

import { button, drop, see, shareLink } from "./gestures.js";

const FILES = {
  "slurm.conf": `# A small teaching cluster\r
ClusterName=orchard\r
SlurmctldHost=head\r
AccountingStoragePass=hunter2\r
SelectType=select/cons_tres\r
SelectTypeParameters=CR_Core\r
GresTypes=gpu\r
Include /etc/slurm/nodes.conf\r
PartitionName=work Nodes=ALL Default=YES MaxTime=4:00:00\r
`,
  "nodes.conf": `NodeName=DEFAULT Sockets=2 CoresPerSocket=4 RealMemory=16000
NodeName=pear[1-2]
NodeName=plum Gres=gpu:2
`,
  "gres.conf": "NodeName=plum Name=gpu File=/dev/nvidia[0-1]\n",
};

/**
 * @param {string} site
 * @param {(address: string) => Promise<import("playwright-core").Page>} open Opens it in a fresh profile.
 */
export async function mainFlow(site, open) {
  const page = await open(site);
  await drop(page, FILES);
  await see(page, ".map", "pear2");

  await button(page, "Job").last().click();
  await page.getByLabel("GPUs per node").fill("gpu:1");
  await page.getByLabel("Tasks", { exact: true }).fill("1");
  for (const job of [1, 2, 3]) {
    await button(page, "Submit and schedule").click();
    await page.locator(".queue").getByRole("button", { name: `Job ${job}` }).waitFor();
  }
  await see(page, ".why h2", "job 3");
  await see(page, ".reason", "Resources");
  await see(page, ".summary", /gpu/i);

  await button(page, "Step back (←)").click();
  await see(page, ".decision strong", "Main pass");
  await page.keyboard.press("2");
  await page.keyboard.press("ArrowRight");
  await see(page, ".decision strong", /Backfill.*job 3/);
  await page.keyboard.press("3");
  await page.getByRole("button", { name: "Fit on each node" }).click();
  await see(page, ".stages [aria-current]", "Fit on each node");
  const step = await page.locator(".decision").innerText();

  const link = await shareLink(page);
  const text = inflateSync(Buffer.from(link.split("&z=")[1], "base64url")).toString();
  assert.match(text, /NodeName=plum/);
  assert.doesNotMatch(text, /hunter2/);

  const other = await open(link);
  await see(other, ".why h2", "job 3");
  assert.equal(await other.locator(".decision").innerText(), step);
}
