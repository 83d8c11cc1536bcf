/** Fetches and starts the engine. Its calls block, so in a page make long ones from a worker. */
export function load(): Promise<Slurmscope>;

/** Each call takes a scenario as text. Those that can't answer throw an `Error` that says why. */
export interface Slurmscope {
  /** In a browser, fetches the Lua interpreter if the scenario has a `job_submit.lua`. Other calls throw until then. Node needs no such call. */
  prepare(scenario: string): Promise<void>;
  /** Makes a scenario of a paste, or of files such as `slurm.conf`. It throws where nothing of Slurm's is in them. */
  import(input: string | { name: string; text: string }[]): Imported;
  /** Plays a scenario, and gives the rows that a recording of real Slurm would hold. */
  replay(scenario: string, options?: Options): { rows: Row[]; diagnostics: Diagnostic[] };
  /** The scenario with each `run` spelt out, so that real Slurm can play it. */
  expand(scenario: string, options?: Options): { text: string; diagnostics: Diagnostic[] };
  /** `job` is `7`, `7_2`, `7+1`, `line:12` for what that line submitted, or `node:n1`. Without it, a paste's own question. */
  why(scenario: string, job?: string | number, options?: Moment): Answer;
  /** What is wrong with a `slurm.conf`, a scenario or files. A `release` newer than `from`, the site's own, gives the upgrade report. */
  lint(input: string | { name: string; text: string }[], options?: Options & { from?: string }): LintReport;
  /** The waiting jobs by cause, what holds up the most, and what stands idle. */
  queue(scenario: string, options?: Moment): Overview;
  /** Whether a batch script would be accepted, what it would get, and when it would start. */
  try(snapshot: string, script: string, options?: Options & Applicant): Prospect;
  /** What an applicant can choose from in a snapshot. */
  choices(snapshot: string): Choices;
  /** Tests the scenario's `expect` lines. */
  check(scenario: string, options?: Options): { held: number; failures: Diagnostic[]; errors: Diagnostic[] };
  diff(first: string, second: string): Comparison;
  /** Plays a history, and holds its waits against the recorded ones. Throws if it has no recorded start. */
  history(scenario: string, options?: Options): Reproduction;
  /** An SVG picture, 800 pixels wide unless `width` says otherwise. */
  draw(scenario: string, figure: "map" | "timeline", options?: Moment & { job?: string; width?: number }): string;
  /** An address that opens the scenario in the app that is served at `base`. With `siteScript` it holds `job_submit.lua`, and not only its results. */
  link(scenario: string, base: string, options?: Moment & { job?: string; siteScript?: boolean }): string;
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

export interface LintReport {
  /** The release that the configuration was held against. */
  release: string;
  /** The site's own, in an upgrade report. */
  from: string | null;
  /** The gravest first. */
  findings: {
    grade: "wont_start" | "drains_or_refuses" | "not_as_meant";
    file: string;
    line: number;
    message: string;
    fix?: string;
    /** The upgrade brings it. */
    upgrade: boolean;
  }[];
  /** What was assumed, or could not be checked. */
  notes: string[];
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
  /** The book's page about those words, such as `reasons/priority`. */
  page: string | null;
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
  /** Where the book tells of it: `backfill#plans` is at book/backfill.html#plans on the site. */
  rule: string | null;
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

export type Certainty = Answer["certainty"];

/** The tasks of an array that share a row in `squeue` count as one job, which goes by its first task. */
export interface Overview {
  summary: string;
  waiting: number;
  /** The largest first, and a hundred at most. Each waiting job is in one. */
  groups: CauseGroup[];
  /** `name` is a job's id, a limit or a hostlist, and `jobs` are those that it holds up. */
  holdups: { kind: "job" | "limit" | "nodes"; name: string; sentence: string; certainty: Certainty; jobs: string[]; nodes: string }[];
  idle: IdleLot[];
  /** The commands whose output would settle what is not known. */
  next: string[];
}

export interface CauseGroup {
  /** Such as "41 jobs wait for GPUs in gpu". */
  cause: string;
  /** Such as "gres" or "limit". docs/queue.md lists them. */
  kind: string;
  certainty: Certainty;
  never: boolean;
  jobs: string[];
  /** How many they are with each task of an array counted. */
  tasks: number;
  /** A hostlist of the nodes on which they lack something. */
  nodes: string;
  /** One of the jobs, and what stands in its way. */
  example: string;
  summary: string;
}

export interface IdleLot {
  cause: string;
  /** Such as "memory" or "no_demand". */
  kind: string;
  certainty: Certainty;
  /** Jobs wait for these nodes, and none of them can use what is left there. */
  stranded: boolean;
  unit: "CPUs" | "GPUs";
  count: number;
  nodes: string;
  jobs: string[];
}

/** Who submits a script, and what they put on the command line. */
export interface Applicant {
  /** Without one, a member of the account stands in. */
  user?: string;
  account?: string;
  partition?: string;
  qos?: string;
}

export interface Prospect {
  /** Such as "Slurm would accept this script." */
  verdict: string;
  accepted: boolean;
  /** How far `accepted` can be relied on. */
  acceptance: Certainty;
  /** What `sbatch` prints, if it refuses the script. */
  error: string;
  /** Why it is refused or must wait. */
  summary: string;
  /** How far the summary and the start can be relied on. */
  certainty: Certainty;
  never: boolean;
  /** Never, or when and on what condition. */
  outlook: string;
  /** When it starts, where what is shown settles that. */
  start: Seconds | null;
  /** The seconds from the snapshot to its start, on the outlook's condition. */
  wait: number | null;
  /** One for each part of a heterogeneous job. */
  given: Grant[];
  alternatives: Alternative[];
  /** About the script's own lines. */
  warnings: Finding[];
  caveats: string[];
  next: string[];
  snapshot: SnapshotAge;
}

/** For an array, the amounts are those of each task. */
export interface Grant {
  summary: string;
  partition: string;
  account: string | null;
  qos: string | null;
  nodes: number;
  cpus: number;
  /** In megabytes, where the cluster counts memory. */
  memory: number | null;
  gres: string[];
  /** In seconds. */
  time_limit: number | null;
  tasks: number;
  /** Slurm's `billing`, times the QOS's `UsageFactor`. */
  billing: number;
  charge: string;
  /** Where it gets other than it asked for, and why. */
  notes: string[];
}

/** Another request that starts sooner, or is accepted where the script is not. */
export interface Alternative {
  summary: string;
  /** The `#SBATCH` lines to add after the script's own, and the options to take out. */
  lines: string[];
  remove: string[];
  wait: number | null;
  when: string;
  /** What it gives up, if that is much. */
  warning: string;
}

export interface SnapshotAge {
  /** By the cluster's clock. */
  taken: string | null;
  /** In seconds, if this machine's time zone is the cluster's. */
  age: number | null;
  sentence: string;
}

export interface Choices {
  accounts: Choice[];
  /** Empty unless the snapshot has other names for them. */
  partitions: Choice[];
  qos: Choice[];
  snapshot: SnapshotAge;
}

export interface Choice {
  name: string;
  /** Its limits or its nodes. */
  description: string;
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
