// What the page's words and numbers mean, and what they take for granted.

import { definitions } from "./widgets.js";

const TERMS = {
  "Arm, trial, score": `An arm is one of the things to choose among: a worker, model or vendor. A
    trial gives one task to one arm, and the score says how it went. The API’s names for the last
    two are round and reward.`,
  "Estimate": `An arm’s average score over the tasks that the question is about. It draws on the
    arm’s own scores, those of similar arms, and what was known beforehand.`,
  "Average seen": `The plain average of an arm’s own scores. A few lucky ones can put it far
    from the estimate. An arrow in the plot points to what lies off the scale.`,
  "90% range": "The true average should lie in this range nine times out of ten.",
  "Expected regret": `How much worse the pick is expected to score than the true best, on each
    task. It is an average over what might be true, and no guarantee.`,
  "What the chances assume": `That the tasks scored are typical of those in question, that arms do
    not change, and that bad scores are no more likely to go missing than good ones. The chances
    come from a model, and are least reliable when scores are few.`,
};

export function glossary() {
  return definitions(TERMS);
}
