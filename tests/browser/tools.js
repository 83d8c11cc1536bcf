// Scenarios and gestures that the tests of the editor, the forms and the terminal share.

import { button } from "./gestures.js";

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

export const CLUSTER = "-- slurm.conf --\nNodeName=n[1-2] CPUs=8\nPartitionName=p Nodes=ALL Default=YES\n";

/**
 * The lines of one file, as the editor shows them.
 * @param {import("playwright-core").Page} page
 * @param {string} file
 */
export async function linesOf(page, file) {
  await button(page, "Text").click();
  await page.locator(".files").getByRole("button", { name: file, exact: true }).click();
  await page.locator(".editor").hover();
  await page.getByLabel(`Text of ${file}`).locator(".cm-line").first().waitFor();
  return page.locator(".cm-line").allTextContents();
}
