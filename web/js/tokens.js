// Colours for configuration files, commands and batch scripts. Their meaning is the core's to judge.

const PROGRAMS = "sbatch|srun|salloc|scontrol|scancel|sacctmgr|squeue|sinfo|sprio|sshare|sacct|[Ii]nclude";
const VERBS = "schedule|backfill|advance|run|expect|workload|recorded";
const TOKEN = new RegExp(
  [
    String.raw`^\s*(?<user>[\w.-]+\$)(?=\s)`,
    String.raw`(?<=^\s*|\$\s+)(?<command>#SBATCH|${PROGRAMS}|${VERBS})\b`,
    String.raw`(?<comment>#.*)`,
    String.raw`(?<=^|[\s=])(?<string>'[^']*'?|"(?:\\.|[^"\\])*"?)`,
    String.raw`(?<key>--[\w-]+|-[A-Za-z]|[A-Za-z][\w/]*(?=\s*=)|^[A-Z][a-z]+:)`,
    String.raw`(?<number>\d[\d:.-]*[KMGTkmgt]?B?(?![\w[]))`,
    String.raw`[^\s=,#]+`,
  ].join("|"),
  "dg",
);
const LONGEST_COLOURED = 2000;

/**
 * The coloured stretches of a line. `styles/editor.css` has their classes.
 * @param {string} line
 */
export function* tokens(line) {
  for (const { indices } of line.slice(0, LONGEST_COLOURED).matchAll(TOKEN)) {
    for (const [kind, place] of Object.entries(indices?.groups ?? {})) {
      if (place) yield { from: place[0], to: place[1], className: `syntax-${kind}` };
    }
  }
}
