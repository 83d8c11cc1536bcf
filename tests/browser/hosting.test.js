// The built site: its life in other people's pages.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { SITE, button, see, visit } from "./harness.js";
import { DIST, serve } from "./server.js";

test("it mounts twice in a page of another origin, and leaves that page alone", async (t) => {
  const scenario = await readFile(new URL("../../web/examples/idle-node.case", import.meta.url), "utf8");
  const host = await serve(async () => `<!doctype html>
    <button class="primary">Theirs</button><div id="light"></div><div id="shadow"></div>
    <script type="module">
      import { mount } from "${SITE}slurmscope.js";
      const scenario = ${JSON.stringify(scenario)};
      mount(document.getElementById("light"), { scenario });
      mount(document.getElementById("shadow").attachShadow({ mode: "open" }), { scenario, job: "3", panels: ["why", "queue", "editor"], theme: "dark" });
    </script>`);
  const page = await visit(t, `${host}/`, { viewport: { width: 600, height: 600 } });
  await see(page, "#light .why h2", "job 5");
  await see(page, "#shadow .why h2", "job 3");
  await see(page, "#light .fixes", "--time=");
  assert.equal(await button(page, "Apply").count(), 0);
  assert.equal(await page.locator("#light .queue, #shadow .timeline").count(), 0);
  assert.equal(await page.locator("#shadow .app").evaluate((app) => getComputedStyle(app).colorScheme), "dark");

  await page.locator("#shadow .queue").getByRole("button", { name: "Job 4" }).click();
  await see(page, "#shadow .why h2", "job 4");
  await page.locator("#shadow .editor").hover();
  await see(page, "#shadow .cm-content[aria-readonly]", "sbatch");
  await page.locator(`#shadow a[href^="${SITE}#v1&"][href*="job=4"]`).waitFor();
  assert.equal(await page.getByText("Theirs").evaluate((own) => getComputedStyle(own).borderRadius), "0px");
  assert.equal(await page.evaluate(() => localStorage.length), 0);
});

test("a worker of another version is refused", async (t) => {
  const site = await serve(async (path) =>
    path === "/worker.js" ? 'onmessage = ({ ports }) => ports[0].postMessage({ version: "0.0.0" })' : readFile(new URL(path.slice(1), DIST)),
  );
  const page = await visit(t, `${site}/`);
  await see(page, ".why", "0.0.0");
});
