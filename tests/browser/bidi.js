// Drives a stock Firefox over WebDriver BiDi, which Playwright can't.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {(method: string, params: object) => Promise<any>} Send */

const PATIENCE_MS = 30_000;

/**
 * Starts Firefox for the length of a test, and gives the way to send it commands.
 * @param {import("node:test").TestContext} test
 */
export async function launch(test) {
  const profile = await mkdtemp(join(tmpdir(), "slurmscope-firefox-"));
  const options = ["--headless", "--remote-debugging-port=0", "--profile", profile];
  const firefox = spawn(process.env.FIREFOX ?? "firefox-esr", options, { stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(firefox, "exit");
  test.after(async () => {
    firefox.kill();
    await ended;
    await rm(profile, { recursive: true, maxRetries: 5 });
  });
  let address;
  for await (const line of createInterface(firefox.stderr)) if ((address = line.match(/ws:\S+/)?.[0])) break;
  firefox.stderr.resume();
  assert.ok(address, "Firefox did not start");

  const socket = new WebSocket(`${address}/session`);
  await once(socket, "open");
  /** @type {((reply: any) => void)[]} */
  const waiting = [];
  socket.onmessage = ({ data }) => {
    const reply = JSON.parse(data);
    waiting[reply.id]?.(reply);
  };
  /** @type {Send} */
  const send = async (method, params) => {
    const reply = await new Promise((replied) => socket.send(JSON.stringify({ id: waiting.push(replied) - 1, method, params })));
    assert.equal(reply.type, "success", `${method}: ${reply.message}`);
    return reply.result;
  };
  await send("session.new", { capabilities: {} });
  return send;
}

/**
 * Opens an address in a tab that shares no storage with any other.
 * @param {Send} send
 * @param {string} url
 */
export async function openTab(send, url) {
  const { userContext } = await send("browser.createUserContext", {});
  const { context } = await send("browsingContext.create", { type: "tab", userContext });
  await send("browsingContext.setViewport", { context, viewport: { width: 1440, height: 900 } });
  await send("browsingContext.navigate", { context, url, wait: "complete" });

  /**
   * Runs a function in the page until it gives something.
   * @template {unknown[]} A
   * @param {(...values: A) => unknown} script
   * @param {A} values
   */
  async function until(script, ...values) {
    const expression = `(${script})(...${JSON.stringify(values)})`;
    for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(50)) {
      const { result } = await send("script.evaluate", { expression, target: { context }, awaitPromise: true });
      if (result?.value) return result;
    }
    assert.fail(`the page never had ${JSON.stringify(values)}`);
  }

  /**
   * Waits for the last element that holds a text, or has it as its label.
   * @param {string} selector
   * @param {string} text
   */
  const see = (selector, text) =>
    until(
      (selector, text) => [...document.querySelectorAll(selector)].findLast((part) => `${part.ariaLabel} ${part.textContent}`.includes(text)),
      selector,
      text,
    );

  /** @param {object} source */
  const perform = (source) => send("input.performActions", { context, actions: [source] });

  return {
    until,
    see,
    /** @type {typeof see} */
    async click(selector, text) {
      const move = { type: "pointerMove", x: 0, y: 0, origin: { type: "element", element: await see(selector, text) } };
      const press = ["pointerDown", "pointerUp"].map((type) => ({ type, button: 0 }));
      await perform({ type: "pointer", id: "mouse", actions: [move, ...press] });
    },
    /** @param {string} keys */
    type: (keys) =>
      perform({ type: "key", id: "keyboard", actions: [...keys].flatMap((value) => ["keyDown", "keyUp"].map((type) => ({ type, value }))) }),
  };
}
