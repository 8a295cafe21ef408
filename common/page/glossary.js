// What the page's words and numbers mean, and what they take for granted.

import { definitions } from "./widgets.js";

const TERMS = {
  "Candidate, trial, score": `A candidate is a worker, model or vendor. A trial gives one task to
    one candidate, and the score says how it went. The API and the manual call them arm, round
    and reward.`,
  "Estimate": `The average score to expect from a candidate in the long run. It draws on the
    candidate’s own scores, those of similar candidates, and what the platform knew beforehand.`,
  "Average seen": `The plain average of a candidate’s own scores. A few lucky ones can put it far
    from the estimate. An arrow in the plot points to what lies off the scale.`,
  "90% range": "The true average should lie in this range nine times out of ten.",
  "Expected shortfall": `How much worse the pick is expected to score than the true best, on each
    task. It is an average over what might be true, and no guarantee. Its technical name is
    expected regret.`,
  "What the chances assume": `That your future tasks are like those scored, that candidates do not
    change, and that bad scores are no more likely to go missing than good ones. They come from a
    model, and are least reliable when scores are few. Stopping the moment that a chance first
    touches 95% can be wrong more than one time in twenty.`,
};

export function glossary() {
  return definitions(TERMS);
}
