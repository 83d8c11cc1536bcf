// The lint panel.

import { test } from "node:test";

import { assertAccessible, button, linkTo, see, visit } from "./harness.js";

const OLD = `-- playground --
Release=23.02.8
-- slurm.conf --
ClusterName=lab
SlurmctldHost=head
SelectType=select/cons_res
SelectTypeParameters=CR_Core
NodeName=n[1-2] CPUs=4 RealMemory=8000
PartitionName=main Nodes=n1 Default=YES
-- commands --
`;

test("the panel lints the scenario, reports on an upgrade, and leads to each line", async (t) => {
  const page = await visit(t, linkTo(OLD));
  await button(page, "Lint").click();
  await see(page, ".lint .doubtful", "n2 is in no partition");
  await page.getByLabel("Check for").selectOption("26.05");
  await see(page, ".lint .fatal", "Upgrade: select/cons_res was removed in Slurm 23.11");
  await assertAccessible(page);
  await button(page, "line 6").click();
  await see(page, ".cm-content", "SelectType=select/cons_res");
});
