// What is brought later joins the scenario, and the user's edits stay.

import assert from "node:assert/strict";
import { test } from "node:test";

import { FILES } from "./cluster.js";
import { button, drop, edit, find, enter, paste, see, shelved, visit } from "./harness.js";

const TRACE = "; MaxProcs: 8\n1 0 0 60 2 -1 -1 2 120 -1 1 1 1 1 1 -1 -1 -1\n2 10 0 60 4 -1 -1 4 120 -1 1 2 1 1 1 -1 -1 -1\n";
const OUTPUT = `PartitionName=work Default=YES Nodes=fig1 State=UP MaxTime=UNLIMITED
NodeName=fig1 CPUTot=4 Sockets=1 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=8000 State=IDLE Partitions=work
JobId=71 JobName=held UserId=ann(1000) Account=lab JobState=PENDING Reason=JobHeldUser Priority=0 Partition=work NumNodes=1 NumCPUs=1 TimeLimit=01:00:00
`;
const SHARES = "Account|User|RawShares|NormShares|RawUsage|EffectvUsage|FairShare\nroot|||0.0|900|1.0|\n lab||37|1.0|900|1.0|\n  lab|ann|1|1.0|900|1.0|1.0\n";
const script = (name) => `#!/bin/bash\n#SBATCH -J ${name} -n1 -t5\nsleep 60\n`;

test("a missing include and two pasted scripts join a configuration", async (t) => {
  const page = await visit(t);
  await drop(page, { "slurm.conf": `${FILES["slurm.conf"]}NodeName=spare\n` });
  await see(page, ".toast", "Imported as a new scenario");
  await drop(page, { "nodes.conf": FILES["nodes.conf"], "notes.txt": "Water the plants" });
  await see(page, ".map", "pear2");
  await see(page, ".toast", /Added to this scenario[^]*Passed over.*notes\.txt/);
  await paste(page, script("one"));
  await see(page, ".queue", "one");
  await enter(page, "sbatch -J typed -n1 -t5");
  await paste(page, script("two"));
  await see(page, ".queue tr", /^3.*two/);
  await see(page, ".queue tr", /^2.*typed/);
  await see(page, ".queue tr", /^1.*one/);
});

test("an error line alone is answered, on a page that invites it at any width", async (t) => {
  const page = await visit(t, undefined, { viewport: { width: 900, height: 800 } });
  await see(page, ".tagline", "Paste Slurm's output anywhere");
  await paste(page, "sbatch: error: Batch job submission failed: Requested node configuration is not available");
  await see(page, ".why h2", "refused");
  await see(page, ".causes", "RealMemory");
  await button(page, "Show the editor").click();
  await see(page, ".editor", "sbatch: error");
});

test("a job of a long queue is found by its id, and a wrong id brings no other's answer", async (t) => {
  const page = await visit(t);
  const job = OUTPUT.split("\n")[2];
  await paste(page, OUTPUT + Array.from({ length: 60 }, (_, more) => job.replace("71", String(100 + more))).join("\n"));
  await see(page, ".why h2", "job");
  await find(page, "159");
  await see(page, ".why h2", "job 159");
  await find(page, "15");
  await see(page, ".why .empty", "15");
});

test("a second paste is added after an edit and a reload", async (t) => {
  const page = await visit(t);
  await paste(page, OUTPUT);
  await see(page, ".why h2", "job 71");
  await edit(page, "slurm.conf");
  await page.keyboard.insertText("\nMaxArraySize=55");
  await page.reload();
  await see(page, ".why h2", "job 71");
  await paste(page, SHARES);
  await see(page, ".toast", "Added to this scenario");
  const [text, ...others] = await shelved(page);
  assert.match(text, /MaxArraySize=55/);
  assert.match(text, /share=37/i);
  assert.deepEqual(others, []);
});

test("a paste that was added can have a scenario of its own instead", async (t) => {
  const page = await visit(t);
  await paste(page, OUTPUT);
  await see(page, ".why h2", "job 71");
  await paste(page, OUTPUT.replace("71", "72"));
  await button(page, "Add to this scenario").click();
  await button(page, "Open it as a new scenario instead").click();
  await see(page, ".toast", "Imported as a new scenario");
  const jobs = (await shelved(page, 2)).map((text) => [...new Set(text.match(/(?<=JobId=)7\d/g))]);
  assert.deepEqual(jobs, [["72"], ["71"]]);
});

test("a trace is not doubled, takes a configuration, and another cluster is asked about", async (t) => {
  const page = await visit(t);
  await drop(page, { "jobs.swf": TRACE });
  await see(page, ".toast", "Imported");
  await drop(page, { "again.swf": TRACE });
  await see(page, ".toast", "already has");
  await drop(page, FILES);
  await button(page, "Schedule").click();
  await see(page, ".map", "pear2");
  await drop(page, { "slurm.conf": "NodeName=other\nPartitionName=p Nodes=other Default=YES\n" });
  await button(page, "Open as a new scenario").click();
  await see(page, ".map", "other");
  const [, text] = await shelved(page, 2);
  assert.match(text, /pear/);
  assert.equal(text.match(/sbatch/g).length, 2);
});

test("the question about an import outlasts a dialog that was closed just before it", async (t) => {
  const page = await visit(t);
  await drop(page, FILES);
  await see(page, ".map", "pear2");
  await page.evaluate(() => addEventListener("close", (event) => event.isTrusted && event.stopImmediatePropagation(), true));
  await button(page, "Share").click();
  const closed = await page.locator("dialog").elementHandle();
  await page.keyboard.press("Escape");
  await drop(page, { "slurm.conf": "NodeName=other\nPartitionName=p Nodes=other Default=YES\n" });
  await see(page, "dialog", "Is this the same cluster?");
  await closed.evaluate((dialog) => dialog.dispatchEvent(new Event("close")));
  await button(page, "Open as a new scenario").click();
  await see(page, ".map", "other");
});

test("what is no import gets a message, which a good one clears, and the box keeps its text", async (t) => {
  const page = await visit(t);
  await drop(page, FILES);
  await see(page, ".map", "pear2");
  await button(page, "Your cluster").click();
  const box = page.getByLabel("Pasted output");
  await button(page, "Import the paste").click();
  await see(page, "dialog .problem", "empty");
  await page.locator(".pick input").setInputFiles({ name: "screen.png", mimeType: "image/png", buffer: Buffer.from("89504e470d0a1a0a0000", "hex") });
  await see(page, "dialog .problem", "screen.png");
  await box.fill("bash: sqeueu: command not found");
  await button(page, "Import the paste").click();
  await see(page, "dialog .problem", "sqeueu");

  await box.fill(script("good"));
  await page.mouse.click(5, 5);
  await button(page, "Your cluster").click();
  await button(page, "Import the paste").click();
  await see(page, ".queue", "good");
  assert.equal(await page.locator(".toast.problem").count(), 0);
});

test("a scenario of 6 MB and the change to it survive a reload", async (t) => {
  const page = await visit(t);
  const notes = Array.from({ length: 3000 }, (_, line) => `${line} ${"x".repeat(2000)}\n`).join("");
  const text = `Large\n-- slurm.conf --\nNodeName=a\nPartitionName=p Nodes=a Default=YES\n-- notes.txt --\n${notes}-- commands --\n`;
  await drop(page, { "large.case": text });
  await see(page, ".story", "Large");
  await enter(page, "sbatch -J mine");
  await shelved(page);
  await page.reload();
  await see(page, ".queue", "mine");
  await button(page, "Undo").click();
  assert.ok((await shelved(page))[0] === text);
});

test("a paste with too little in it says what is missing, in few words", async (t) => {
  const page = await visit(t);
  await paste(page, "hello");
  await see(page, ".toast", "has the command that prints");
  assert.ok((await page.locator(".toast").innerText()).length < 300);
  await paste(page, "JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n7 main a zoe PD 0:00 1 (Priority)");
  await see(page, ".why h2", "job 7");
  await see(page, ".boards", "from the paste alone");
  assert.doesNotMatch(await page.locator(".app").innerText(), /no jobs? yet/i);
  await button(page, "Add the cluster").click();
  await page.getByLabel("Pasted output").waitFor();
});
