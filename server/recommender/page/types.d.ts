// The recommender's replies, as far as the page reads them. /openapi.json has them in full.

interface ListedExperiment {
  name: string;
  /** Null until the first schedule has arrived. */
  id: string | null;
  arms: number;
  rounds: number;
  feedback: number;
  stopped: boolean;
}

interface Experiment extends ListedExperiment {
  active_arms: number;
  voided: number;
  held: number;
  rejected: number;
  select: number;
  max_rounds: number | null;
  goal: "maximize" | "minimize";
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
}

interface Recommendation {
  arm: string | null;
  arms: string[];
  feedback: number;
  expected_regret: number | null;
  probability_within?: number | null;
  warnings: string[];
  ranking: RankedArm[];
}

interface Reward {
  round: number | null;
  task: string | null;
  arm: string | null;
  reward: number;
  status: "counted" | "held" | "rejected" | "voided";
  reason: string | null;
}

interface FeedbackReceipt {
  accepted: number;
  duplicates: number;
  held?: number;
  skipped?: number;
}

interface DryRun extends FeedbackReceipt {
  problem_count: number;
  problems: { row: number; line: number | null; type: string; detail: string }[];
}

// The page's own.

/** What an element may hold. False and null stand for nothing. */
type Content = Node | string | false | null | Content[];

/** True sets an attribute with no value; false leaves it out. */
type Attributes = Record<string, string | number | boolean>;

/** A reader may hold one token to see results and another to add scores. */
type TokenUse = "read" | "upload";

/** The recommendation as it stood after `round`. */
interface Checkpoint extends Recommendation {
  round: number;
}
