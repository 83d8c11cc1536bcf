// The `try` panel: a reader pastes a script, picks an account, and learns what would become of it.

import { drawProspect, element } from "./try-answer.js";
import { TryEngine } from "./try-engine.js";

const EXAMPLE = "#!/bin/bash\n#SBATCH --time=2:00:00\n#SBATCH --cpus-per-task=4\n#SBATCH --mem=8G";
const AS_IN_SCRIPT = "As the script says";

/**
 * @param {string} name
 * @param {string} label
 * @param {import("../package/index.js").Choice[]} choices
 */
function picker(name, label, choices) {
  const options = choices.map((choice) => new Option(`${choice.name} (${choice.description})`, choice.name));
  const select = element("select", { name }, new Option(AS_IN_SCRIPT, ""), ...options);
  const description = element("small", {});
  select.addEventListener("change", () => description.replaceChildren(choices[select.selectedIndex - 1]?.description ?? ""));
  return choices.length > 0 ? [element("div", {}, element("label", {}, label, select), description)] : [];
}

/**
 * Adds the panel to `root`, and gives the function that takes it away.
 * @param {Element} root
 * @param {import("./try-engine.js").Snapshot} snapshot
 */
export function mountTryPanel(root, snapshot) {
  const script = element("textarea", { rows: 8, placeholder: EXAMPLE, spellcheck: false, required: true, wrap: "off", autocapitalize: "off" });
  const pickers = element("div", { className: "pickers" });
  const age = element("p", { className: "note" }, "Loading the snapshot");
  const form = element(
    "form",
    {},
    element("label", {}, "Your batch script", script),
    pickers,
    element("div", { className: "buttons" }, element("button", { className: "primary" }, "Try it"), element("small", {}, "Nothing is submitted, and the script stays in your browser.")),
  );
  const answer = element("div", { className: "answer", ariaLive: "polite" });
  const panel = element("section", { className: "app try", ariaLabel: "Will my script run?" }, element("h2", {}, "Will my script run?"), age, form, answer);
  root.prepend(panel);

  /** @param {Error} error */
  const complain = ({ message }) => {
    // The lines after the first list what the pickers hold.
    const text = message.split("\n")[0].replace(/ Choose one of these for --(\w+):$/, " Choose the $1 above.");
    answer.ariaBusy = "false";
    answer.replaceChildren(element("p", { className: "caution", role: "alert" }, text));
  };
  const engine = new TryEngine(snapshot);
  const ready = engine.choices().then(({ accounts, partitions, qos, snapshot: taken }) => {
    age.replaceChildren(taken.sentence);
    pickers.append(...picker("account", "Account", accounts), ...picker("partition", "Partition", partitions), ...picker("qos", "QOS", qos));
  });
  ready.catch((error) => {
    age.replaceChildren();
    complain(error);
  });

  async function ask() {
    answer.ariaBusy = "true";
    answer.replaceChildren(element("p", { className: "note" }, "Trying it"));
    await ready;
    const applicant = Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));
    // A paste often begins with an empty line that the file doesn't have.
    const prospect = await engine.tryScript(script.value.trimStart(), applicant);
    age.replaceChildren(prospect.snapshot.sentence);
    answer.ariaBusy = "false";
    answer.replaceChildren(...drawProspect(prospect));
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    ask().catch(complain);
  });
  pickers.addEventListener("change", () => script.value.trim() && form.requestSubmit());
  // An answer must not stand beside another script.
  script.addEventListener("input", () => {
    ready.then(() => engine.cancel(), complain);
    answer.ariaBusy = "false";
    answer.replaceChildren();
  });
  script.addEventListener("keydown", (event) => {
    // Documentation themes take single keys as shortcuts, and can't see that a field in here has the focus.
    event.stopPropagation();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  pickers.addEventListener("keydown", (event) => event.stopPropagation());
  return () => {
    panel.remove();
    engine.close();
  };
}
