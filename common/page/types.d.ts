// The recommender's replies, as far as the page reads them. /openapi.json has them in full.

interface ListedExperiment {
  name: string;
  /** Null until the first schedule has arrived. */
  id: string | null;
  arms: number;
  rounds: number;
  feedback: number;
  stopped: boolean;
  active_arms?: number;
  voided?: number;
  budget_spent?: boolean;
}

/** What the list and the page both say of an experiment. */
interface Standing extends ListedExperiment {
  active_arms: number;
  voided: number;
  max_rounds?: number | null;
}

interface Experiment extends Standing {
  /** It moves with every change of the schedule or the scores. */
  changes?: number;
  revision: number;
  held: number;
  rejected: number;
  observations?: number;
  select: number;
  schedule: string;
  max_rounds: number | null;
  max_spend?: number | null;
  spent?: number | null;
  /** What a run says that it has paid for. */
  account?: { trials: number; spent: number | null; max_spend: number | null };
  priced: boolean;
  price_weight: number | "unknown" | null;
  goal: "maximize" | "minimize";
  reward_range: [number, number] | null;
  kernel: "none" | "fixed" | "per_round";
  prior: { from_history: boolean; from_prior_mean: boolean } | null;
}

interface RankedArm {
  arm: string;
  estimate: number | null;
  lower: number | null;
  upper: number | null;
  observed_mean: number | null;
  price?: number | null;
  on_frontier?: boolean;
  call?: "pass" | "fail" | "undecided";
}

interface Finding {
  type: string;
  arms: string[];
  round?: number;
  title: string;
  detail: string;
  advice?: Advice;
}

interface Advice {
  text: string;
  parameter: keyof Question;
  value: string;
}

/** Where a refusal's detail names an option, in bytes. */
interface NamedOption {
  name: string;
  start: number;
  length: number;
}

interface Shortlist {
  round: number;
  arm_count: number;
  /** Null once the reply has named very many. */
  arms: string[] | null;
}

type Sentences = (string | { arm: string } | { figure: string })[];
type Passage = Sentences[];

interface FrontierArm {
  arm: string;
  price: number;
  estimate: number;
  lower: number | null;
  upper: number | null;
  cells: string[];
}

/** Written by server/recommender/display. */
interface Display {
  /** None for a tie. */
  picks: string[];
  figures: [label: string, value: string][];
  pick: Passage;
  verdict: Passage;
  stakes: Passage;
  versus: Passage;
  basis: Passage;
  failures: Passage;
  told: Passage;
  /** Null where the reader has chosen a gap. */
  starting_gap: number | null;
  spent: string | null;
  /** With `high`, where the contenders lie. */
  low: number;
  high: number;
  are_scores_shares: boolean;
  columns: { name: string; heading: string }[];
  /** The cells of each row of the ranking. */
  rows: string[][];
  frontier: FrontierArm[];
  groups?: { summary: Passage; arms: string[]; rows: GroupRow[] };
}

interface GroupRow {
  group: string;
  arm: string;
  chance: string;
  /** One for each of `arms`, as are the shades, which run from 0 up to 1 for the best. */
  cells: string[];
  shades: number[];
}

/** The answer as it stood after `round`. */
interface Checkpoint {
  round: number;
  feedback: number;
  arms: string[];
  expected_regret: number | null;
}

interface Recommendation {
  arm: string | null;
  arms: string[];
  feedback: number;
  failed?: number;
  rounds: number;
  since?: number;
  estimator: string;
  verdict: { stop: boolean; reason: string; probability: number | null } | null;
  confidence?: number;
  threshold?: { value: number; passing: string[] };
  checking?: { tasks: number; checked: number };
  revealed?: { shortlists: number; lists: Shortlist[] };
  findings: Finding[];
  ranking: RankedArm[];
  display: Display;
  checkpoints?: Checkpoint[];
}

type Answer = string | number | boolean | (string | number | boolean)[];

interface Check {
  task: string;
  answers: { answer: Answer; count: number }[];
}

interface RewardAddress {
  round: number | null;
  task: string | null;
  arm: string | null;
  status: "counted" | "held" | "rejected" | "voided" | "observed";
}

interface Reward extends RewardAddress {
  reward: number | null;
  answer?: Answer;
  failed?: boolean;
  reason: string | null;
}

interface FeedbackReceipt {
  accepted: number;
  duplicates: number;
  held?: number;
  skipped?: number;
}

interface RowProblem {
  row: number;
  line: number | null;
  type: string;
  detail: string;
}

interface DryRun extends FeedbackReceipt {
  problem_count: number;
  problems: RowProblem[];
  doubt_count?: number;
  doubts?: RowProblem[];
  /** Of the duplicates. */
  uncounted?: number;
  new_experiment?: boolean;
  warnings: string[];
  read: {
    first_rows: (Omit<Reward, "status" | "reason">)[];
    lowest: number | null;
    highest: number | null;
    columns?: Record<string, { names: string[]; count: number }>;
  };
}

// The page's own.

/** What an element may hold. False and null stand for nothing. */
type Content = Node | string | false | null | Content[];

/** True sets an attribute with no value; false leaves it out. */
type Attributes = Record<string, string | number | boolean>;

/** A reader may hold one token to see results, another to add scores, a third to correct them. */
type TokenUse = "read" | "upload" | "mend";

/** What the reader asks, as the recommendation's query parameters. */
interface Question {
  tolerance?: number;
  threshold?: number;
  max_price?: number;
  good_enough?: number;
  price_weight?: number;
  versus?: string;
  since?: number;
  confidence?: number;
  failure_score?: number;
  include_voided?: boolean;
  include_retired?: boolean;
  accept_changes?: boolean;
  select?: number;
  task_count?: number;
  exclude?: string[];
  group?: string[];
  by?: string;
  prior?: string;
  estimator?: string;
}

/** One state of the data, from which every card is drawn. */
interface Results {
  experiment: Experiment;
  question: Question;
  answer: Recommendation;
}

/** What a card may offer the reader on the page. A report has none. */
interface Controls {
  /** `defaults` fill the fields that the question leaves empty. Cleared, they mean `emptied`. */
  form(parts: (keyof Question)[], label: string, defaults?: Question, emptied?: Question): Content;
  button(label: string, changes: Question): Content;
  adviceButton(advice: Advice): Content;
  mendButton(round: number): Content;
  rankAll(): void;
}

/** As `blindpick audit --json` prints it, less the arms. */
interface Audit {
  verdict: "passed" | "unchecked" | "steered" | "failed";
  summary: string;
  discretion?: { notes: string[] };
}

/** What client/commands/report/report.c puts in a report. */
interface Report {
  audit: Audit;
  experiment: Experiment;
  /** With a long ranking, and the checkpoints. */
  answer: Recommendation;
  /** The recommendation's query parameters. */
  asked: [name: string, value: string][];
  /** False where the data changed between `experiment` and `answer`. */
  is_steady: boolean;
  notes: string[];
  version: string;
  /** In seconds since 1970. */
  written: number;
}
