// Work survives a reload, and a link never overwrites it.

import { test } from "node:test";

import { SITE, button, enter, linkTo, see, visit } from "./harness.js";

const LINK = linkTo("Sent by a colleague\n-- slurm.conf --\nNodeName=far\nPartitionName=p Nodes=far Default=YES\n");

test("a draft survives a reload, with its step", async (t) => {
  const page = await visit(t);
  await enter(page, "sbatch -J mine -n1 -t5");
  await button(page, "Main pass").click();
  await see(page, ".decision strong", "Main pass");
  await button(page, "Step back (←)").click();
  await see(page, ".track [aria-current]", "job 6");
  await page.reload();
  await see(page, ".queue", "mine");
  await see(page, ".track [aria-current]", "job 6");
});

test("a link and the changes to it leave the draft alone", async (t) => {
  const page = await visit(t);
  await enter(page, "sbatch -J mine -n1 -t5");
  await page.goto(LINK);
  await see(page, ".story", "Sent by a colleague");
  await enter(page, "sbatch -J theirs");
  await page.reload();
  await see(page, ".queue", "theirs");

  const other = await page.context().newPage();
  await other.goto(SITE);
  await see(other, ".queue", "mine");
  await other.goto("about:blank");
  await other.goto(LINK);
  await see(other, ".story", "Sent by a colleague");
  await button(other, "Back to my draft").click();
  await see(other, ".queue", "mine");
  await other.reload();
  await see(other, ".queue", "mine");
});

test("an example in another tab leaves the draft alone", async (t) => {
  const page = await visit(t);
  const other = await page.context().newPage();
  await other.goto(SITE);
  await see(other, ".why h2", "job 5");
  await enter(page, "sbatch -J mine -n1 -t5");
  await page.goto("about:blank");
  await button(other, "First step").click();
  await see(other, ".decision", "Start");
  await other.reload();
  await button(other, "Back to my draft").click();
  await see(other, ".queue", "mine");
});
