/** Fetches and starts the engine. Its calls block, so in a page make long ones from a worker. */
export function load(): Promise<Slurmscope>;

/** Each call takes a scenario as text. Those that can't answer throw an `Error` that says why. */
export interface Slurmscope {
  /** Makes a scenario of a paste, or of files such as `slurm.conf`. It throws where nothing of Slurm's is in them. */
  import(input: string | { name: string; text: string }[]): Imported;
  /** Plays a scenario, and gives the rows that a recording of real Slurm would hold. */
  replay(scenario: string, options?: Options): { rows: Row[]; diagnostics: Diagnostic[] };
  /** The scenario with each `run` spelt out, so that real Slurm can play it. */
  expand(scenario: string, options?: Options): { text: string; diagnostics: Diagnostic[] };
  /** `job` is `7`, `7_2`, `7+1`, `line:12` for what that line submitted, or `node:n1`. Without it, a paste's own question. */
  why(scenario: string, job?: string | number, options?: Moment): Answer;
  /** Tests the scenario's `expect` lines. */
  check(scenario: string, options?: Options): { held: number; failures: Diagnostic[]; errors: Diagnostic[] };
  diff(first: string, second: string): Comparison;
  /** Plays a history, and holds its waits against the recorded ones. Throws if it has no recorded start. */
  history(scenario: string, options?: Options): Reproduction;
  /** An SVG picture, 800 pixels wide unless `width` says otherwise. */
  draw(scenario: string, figure: "map" | "timeline", options?: Moment & { job?: string; width?: number }): string;
  /** An address that opens the scenario in the app that is served at `base`. */
  link(scenario: string, base: string, options?: Moment & { job?: string }): string;
}

export interface Imported {
  scenario: string;
  /** What was read, in counts: "2 nodes, 1 job". */
  added: string;
  /** What had to be made up, each with the command whose output would settle it. */
  assumptions: { text: string; command: string | null }[];
  /** The lines that were not used. */
  passed_over: { line: number; text: string }[];
}

export interface Options {
  /** The release of Slurm to play, such as "25.11.7". */
  release?: string;
}

export interface Moment extends Options {
  /** The moment after this line, and not the end. */
  line?: number;
}

/** Seconds since 2035-01-01T00:00:00 UTC, when a scenario's clock starts. */
export type Seconds = number;

export interface Row {
  line: number;
  /** What a refused command printed. */
  error?: string;
  /** What a report such as `squeue` printed. */
  output?: string;
  time?: Seconds;
  /** After a pass: the fields that changed since the last one. A job that is gone is `null`. */
  jobs?: Record<string, JobChange | null>;
}

export interface JobChange {
  state?: string;
  reason?: string | null;
  priority?: number | null;
  partition?: string | null;
  start?: Seconds | null;
  end?: Seconds | null;
  planned?: string[] | null;
  alloc?: Record<string, { cpus: string; mem: number; gres: string }> | null;
}

export interface Diagnostic {
  severity: "error" | "warning" | "note";
  /** Lines count from 1, and UTF-16 columns from 0. */
  place: { line: number; from: number; to: number };
  message: string;
  hints: string[];
}

export interface Answer {
  question: string;
  /** Slurm's own reason, error or state. */
  reason: string;
  /** The real cause. */
  summary: string;
  /** How far the summary can be relied on. */
  certainty: "known" | "likely" | "unknown";
  /** The commands whose output would settle what is not known, the most telling first. */
  next: string[];
  /** What Slurm's words in `reason` mean, where there was too little to replay. */
  meaning: string;
  /** What could be behind them, the likeliest first. */
  causes: Finding[];
  /** Waiting will not help. */
  never: boolean;
  outlook: string;
  /** When the job starts if nothing is done. */
  start: Seconds | null;
  funnel: { condition: string; nodes: number }[];
  blockers: { nodes: string; count: number; findings: Finding[] }[];
  chain: Finding[];
  remedies: Remedy[];
  /** Cures that the evidence names, and that could not be replayed. */
  untried: Pick<Remedy, "summary" | "kind" | "lines">[];
  /** Says so if the search for fixes found nothing, or ran out of budget. */
  search_note: string;
  /** What is not modelled, and could change the answer. */
  caveats: Finding[];
}

export interface Finding {
  sentence: string;
  amounts: { unit: string; asked: number; free: number; total: number } | null;
  jobs: string[];
  lines: number[];
}

/** A fix that was replayed, and starts the job earlier than doing nothing. */
export interface Remedy {
  summary: string;
  kind: "user" | "administrator" | "configuration";
  lines: string[];
  effect: string;
  scenario: string;
  job: string;
  start: Seconds;
  delays: { job: string; seconds: Seconds | null }[];
}

/** The first run's value, then the second's. */
export type Both<T> = [T, T];

/** Waits are from submission to first start. Use is in percent. */
export interface Metrics {
  started: number;
  mean_wait: Seconds;
  median_wait: Seconds;
  p95_wait: Seconds;
  bounded_slowdown: number;
  cpu_use: number;
  memory_use: number | null;
  gpu_use: number | null;
}

export interface WaitPair {
  name: string;
  jobs: number;
  recorded: { mean: Seconds; median: Seconds; p95: Seconds };
  simulated: WaitPair["recorded"];
}

/** How well a replay reproduces its history. */
export interface Reproduction {
  summary: string;
  is_close: boolean;
  recorded_starts: number;
  same_start: number;
  within_a_minute: number;
  all: WaitPair;
  partitions: WaitPair[];
  periods: WaitPair[];
  causes: string[];
}

export interface Comparison {
  moved: { job: string; change: string; start: Both<Seconds | null>; fate: Both<string> }[];
  unmoved: number;
  mean_wait: Both<Seconds>;
  /** In percent. */
  utilisation: Both<number>;
  metrics: Both<Metrics>;
  /** How far each of the first run's figures ranges when its submissions shift by seconds. */
  noise: Metrics | null;
  groups: {
    by: "user" | "account" | "partition" | "size";
    name: string;
    started: Both<number>;
    mean_wait: Both<Seconds>;
    noise: Seconds | null;
    trend: "same" | "noise" | "gain" | "loss";
  }[];
  /** The scenarios were pasted queues, and have been played to their ends. */
  played_on: boolean;
  /** Of the first run, if it is a history with recorded starts. */
  reproduction: Reproduction | null;
  parting: { time: Seconds; step: Both<string>; job: Both<string>; decision: Both<string> } | null;
}
