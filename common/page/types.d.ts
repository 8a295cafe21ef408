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
  goal: "maximize" | "minimize";
  reward_range: [number, number] | null;
  kernel: "none" | "fixed" | "per_round";
  prior: object | null;
}

interface RankedArm {
  arm: string;
  estimate: number | null;
  lower: number | null;
  upper: number | null;
  probability_best: number | null;
  probability_selected?: number | null;
  pulls: number;
  observed_mean: number | null;
  price?: number | null;
  value?: number | null;
  on_frontier?: boolean;
}

interface Finding {
  type: string;
  arms: string[];
  round?: number | null;
  detail: string;
}

interface Shortlist {
  round: number;
  arm_count: number;
  /** Null once the reply has named very many. */
  arms: string[] | null;
}

interface Versus {
  arm: string;
  lead: number | null;
  lower: number | null;
  upper: number | null;
  probability: number | null;
}

interface Recommendation {
  arm: string | null;
  arms: string[];
  feedback: number;
  expected_regret: number | null;
  probability_within?: number | null;
  rounds: number;
  estimator: string;
  /** How many other arms have the pick's estimate. */
  tied?: number;
  price_weight?: number | string | null;
  good_enough?: { gap: number; found: boolean; probability: number | null };
  versus?: Versus;
  revealed?: { shortlists: number; lists: Shortlist[] };
  warnings: string[];
  findings?: Finding[];
  ranking: RankedArm[];
}

interface RewardAddress {
  round: number | null;
  task: string | null;
  arm: string | null;
  status: "counted" | "held" | "rejected" | "voided" | "observed";
}

interface Reward extends RewardAddress {
  reward: number;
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
  max_price?: number;
  good_enough?: number;
  price_weight?: number;
  versus?: string;
  since?: number;
  include_voided?: boolean;
}

/** One state of the data, from which every card is drawn. */
interface Results {
  experiment: Experiment;
  question: Question;
  /** The question's, or else the starting one. */
  tolerance: number;
  answer: Recommendation;
}

/** What a card may offer the reader on the page. A report has none. */
interface Controls {
  /** `defaults` fill the fields that the question leaves empty. */
  form(parts: (keyof Question)[], label: string, defaults?: Question): Content;
  button(label: string, changes: Question): Content;
  mendButton(round: number): Content;
  rankAll(): void;
}

/** The recommendation as it stood after `round`. */
interface Checkpoint extends Recommendation {
  round: number;
}

/** What client/commands/report/report.c puts in a report. */
/** As `blindpick audit --json` prints it. Only the first two where the log could not be had. */
interface Audit {
  verdict: "passed" | "unchecked" | "steered" | "failed";
  summary: string;
  discretion?: { notes: string[] };
}

interface Report {
  audit: Audit;
  experiment: Experiment;
  /** With the whole ranking. */
  answer: Recommendation;
  checkpoints: Recommendation[];
  /** The recommendation's query parameters. */
  asked: [name: string, value: string][];
  starting_tolerance?: string;
  /** False where the data changed between `experiment` and `answer`. */
  is_steady: boolean;
  notes: string[];
  version: string;
  /** In seconds since 1970. */
  written: number;
}
