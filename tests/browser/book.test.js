// The book: its links from the app, its demos, its search and its look.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";

import { deadLinks } from "../../web/book/links.js";
import { SITE, assertAccessible, button, linkTo, saved, see, visit } from "./harness.js";
import { DIST } from "./server.js";

const BOOK = `${SITE}book/`;
const demo = (/** @type {string} */ name) => readFileSync(new URL(`../cases/book/${name}.case`, import.meta.url), "utf8");

/**
 * @param {import("./harness.js").Page} page
 * @param {import("playwright-core").Locator} link
 */
async function follow(page, link) {
  const [opened] = await Promise.all([page.context().waitForEvent("page"), link.click()]);
  await opened.waitForLoadState();
  return opened;
}

test("a link to a page or a heading that isn't there is dead", () => {
  const pages = new Map([
    ["a.html", '<main><h2 id="x"></h2><a href="in/b.html"></a><a href="#y"></a><a href="https://example.org/"></a></main>'],
    ["in/b.html", '<main><a href="../a.html#x"></a><a href="a.html"></a></main>'],
  ]);
  assert.deepEqual(deadLinks(pages), ["a.html: #y", "in/b.html: a.html"]);
});

test("an answer, a stage and the Markdown lead to their rules", async (t) => {
  const page = await visit(t, `${linkTo(demo("gap"))}&job=3`);
  await see(page, ".why", "Priority");
  const rule = await follow(page, page.locator('.finding a[href$="#filling-a-gap"]').first());
  assert.equal(await rule.locator(":target").textContent(), "Filling a gap");
  const reason = await follow(page, page.getByRole("link", { name: "What that means" }));
  assert.equal(await reason.locator("h1").textContent(), "Priority");
  assert.ok((await saved(page, "Save the answer as Markdown")).includes(`${BOOK}backfill.html#filling-a-gap`));

  await page.goto(linkTo(demo("memory")).replace("&", "&step=9/2/fit&"));
  await page.locator(`.decision a[href="${BOOK}node-cpus.html#open-cores"]`).waitFor();
});

test("a chapter's demos open where their rules bite, and share one engine", async (t) => {
  const page = await visit(t, `${BOOK}backfill.html`);
  const demos = await page.locator("slurm-scope").all();
  for (const one of demos) {
    await one.scrollIntoViewIfNeeded();
    await one.locator(".summary").waitFor();
  }
  assert.ok(demos.length > 5);
  assert.equal(page.workers().length, 1);
  assert.match((await demos[1].locator(".decision").textContent()) ?? "", /Job 3 cannot start now/);
  await assertAccessible(page);

  // The others outlive one that is taken away.
  await demos.at(-1)?.evaluate((last) => last.remove());
  await demos[0].getByRole("button", { name: "First step" }).click();
  await demos[0].getByText("no job yet").waitFor();
});

test("every reason code of Slurm is on a page", () => {
  const pages = ["reasons", "limits"].flatMap((folder) =>
    readdirSync(new URL(`book/${folder}/`, DIST)).map((name) => readFileSync(new URL(`book/${folder}/${name}`, DIST), "utf8")),
  );
  const codes = readFileSync("core/src/explain/glossary/reasons-26.05.txt", "utf8").trim().split(/\s+/);
  const names = new Set(pages.flatMap((html) => [...html.matchAll(/<(?:title|code)>(\w+)/g)].map(([, name]) => name)));
  assert.deepEqual(codes.filter((code) => !names.has(code)), []);
});

test("each message's own words find its page", async (t) => {
  const page = await visit(t, `${BOOK}index.html`);
  await button(page, "Search").click();
  await page.getByRole("searchbox").pressSequentially("QOSMaxGRESPerUser");
  await page.locator('#mdbook-searchresults li:first-child a[href*="limits/maxtresperuser.html"]').waitFor();
  await assertAccessible(page);

  const searches = [
    ["sbatch: error: Batch job submission failed: Requested node configuration is not available", "errors/requested-node-configuration-is-not-available.html"],
    ["(ReqNodeNotAvail, Reserved for maintenance)", "reasons/reqnodenotavail-reserved-for-maintenance.html"],
  ];
  for (const folder of ["reasons", "limits", "errors"]) {
    for (const name of readdirSync(new URL(`book/${folder}/`, DIST))) {
      const [, title] = readFileSync(new URL(`book/${folder}/${name}`, DIST), "utf8").match(/<h1.*?><a.*?>(.*?)<\/a>/) ?? [];
      searches.push([title.replace(/<.*?>/g, ""), `${folder}/${name}`]);
    }
  }
  const lost = await page.evaluate((searches) => {
    const box = /** @type {HTMLInputElement} */ (document.querySelector("input"));
    return searches.filter(([words, path]) => {
      box.value = words;
      box.dispatchEvent(new KeyboardEvent("keyup"));
      const best = [...document.querySelectorAll("#mdbook-searchresults a")].slice(0, 3);
      return !best.some((link) => link.getAttribute("href")?.startsWith(path));
    });
  }, searches);
  assert.deepEqual(lost, []);
});

test("on a phone, in the dark, a message's page fits and the contents lead on", async (t) => {
  const page = await visit(t, `${BOOK}errors/job-dependency-problem.html`, { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
  await page.locator("slurm-scope").first().scrollIntoViewIfNeeded();
  await see(page, ".summary", "job 1");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await assertAccessible(page);
  await button(page, "Contents").click();
  await page.getByRole("link", { name: "The scenario format" }).click();
  await see(page, "h1", "The scenario format");
  await assertAccessible(page);

  await button(page, "Theme: automatic").click();
  await page.getByRole("link", { name: "Open the app" }).click();
  await button(page, "Theme: light").waitFor();
});

test("the book works offline once the app has been opened", async (t) => {
  const page = await visit(t, SITE, { serviceWorkers: "allow" });
  await page.waitForFunction(() => navigator.serviceWorker.controller, undefined, { timeout: 120_000 });
  await page.context().setOffline(true);
  const book = await follow(page, page.getByRole("link", { name: "Book" }));
  await book.locator("main").getByRole("link", { name: "Backfill", exact: true }).first().click();
  await book.locator("slurm-scope").first().scrollIntoViewIfNeeded();
  await see(book, ".decision", "Job 2");
});
