// Demos in other people's pages.

import assert from "node:assert/strict";
import { test } from "node:test";

import { SITE, assertAccessible, linkTo, see, visit } from "./harness.js";
import { serve } from "./server.js";

const SCENARIO = `-- slurm.conf --
SelectTypeParameters=CR_Core
NodeName=n[1-2] CPUs=4
PartitionName=main Nodes=ALL Default=YES
-- commands --
alice$ sbatch -c4 -t 60
bob$ sbatch -N2 -c4 -t 60
carol$ sbatch -c4 -t 90
schedule
backfill
`;

/** A page of another origin, as narrow as a phone's. */
async function visitPage(t, body, options = {}) {
  const page = `<!doctype html><html lang="en"><title>FAQ</title>
    <style>.dark { color: #eee; background: #111 }</style>
    <script type="module" src="${SITE}embed/slurm-scope.js"></script>
    <main><h1>FAQ</h1>${body}</main>`;
  const files = { "/index.html": page, "/waiting.case": SCENARIO };
  const host = await serve(async (path) => files[path]);
  return visit(t, `${host}/`, { viewport: { width: 400, height: 700 }, ...options });
}

const INLINE = `<slurm-scope id="second" step="9" job="2" panels="why, map" editable><pre>\n${SCENARIO.replace(/^/gm, "    ")}</pre></slurm-scope>`;

test("two demos share a page, and each loads when it is scrolled to", async (t) => {
  const page = await visitPage(t, `<slurm-scope id="first" src="waiting.case" job="3" panels="why timeline"></slurm-scope>
    <div style="height: 3000px"></div>${INLINE}`);
  await see(page, "#first .why h2", "job 3");
  await see(page, "#first .reason", "Priority");
  assert.deepEqual([await page.locator("#first .map").count(), await page.locator("#second .why").count()], [0, 0]);

  await page.locator("#second").scrollIntoViewIfNeeded();
  await see(page, "#second .reason", "Resources");
  await page.locator("#second .map").waitFor();
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  assert.equal(await page.evaluate(() => localStorage.length), 0);
  await assertAccessible(page);

  await page.locator("#second").evaluate((demo) => demo.setAttribute("job", "1"));
  await see(page, "#second .why h2", "job 1");
});

test("a demo follows the page's theme, unless it has its own", async (t) => {
  const page = await visitPage(t, INLINE, { colorScheme: "dark" });
  await see(page, ".why h2", "job 2");
  const scheme = () => page.locator(".why").evaluate((why) => getComputedStyle(why).colorScheme);
  const settles = async (wanted) => {
    for (let tries = 0; tries < 100 && (await scheme()) !== wanted; tries++) await page.waitForTimeout(50);
    assert.equal(await scheme(), wanted);
  };
  await settles("light");
  await page.evaluate(() => document.body.classList.add("dark"));
  await settles("dark");
  await page.locator("#second").evaluate((demo) => demo.setAttribute("theme", "light"));
  await settles("light");
});

test("without JavaScript, the scenario's text shows", async (t) => {
  const page = await visitPage(t, INLINE, { javaScriptEnabled: false });
  assert.match(await page.locator("#second").innerText(), /carol\$ sbatch/);
});

test("a missing scenario is named", async (t) => {
  const page = await visitPage(t, '<slurm-scope src="gone.case"></slurm-scope>');
  await see(page, "[role=alert]", "gone.case gave status 404");
});

test("an iframe takes a query and a link's fragment", async (t) => {
  const address = `${SITE}embed/index.html?panels=why&job=3${new URL(linkTo(SCENARIO)).hash}`;
  const page = await visitPage(t, `<iframe title="Demo" width="380" height="600" src="${address.replaceAll("&", "&amp;")}"></iframe>`);
  const frame = page.frameLocator("iframe");
  await frame.locator(".why h2", { hasText: "job 3" }).waitFor();
  assert.equal(await frame.locator(".timeline").count(), 0);
});

test("a demo fills a flex row, and says so if its job doesn't exist", async (t) => {
  const page = await visitPage(t, '<div style="display: flex"><slurm-scope src="waiting.case" job="99"></slurm-scope></div>');
  await see(page, ".why", "no job 99");
  assert.equal((await page.locator("slurm-scope").boundingBox())?.width, (await page.locator("main").boundingBox())?.width);
});

test("an iframe of another origin copies, and follows a dark page", async (t) => {
  const address = `${SITE}embed/index.html?panels=why${new URL(linkTo(SCENARIO)).hash}`.replaceAll("&", "&amp;");
  const body = `<style>html { color-scheme: dark }</style><iframe title="Demo" width="380" height="600" src="${address}"></iframe>`;
  const page = await visitPage(t, body, { colorScheme: null });
  const frame = page.frameLocator("iframe");
  await frame.getByRole("button", { name: /^Copy/ }).first().click();
  await frame.locator(".toast", { hasText: "Copied" }).waitFor();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /Why does job/);
  const ink = await frame.locator(".why h2").evaluate((title) => getComputedStyle(title).color);
  assert.ok(Number(ink.match(/\d+/)?.[0]) > 128, ink);
});
