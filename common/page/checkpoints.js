// Asks what the recommendation was at earlier rounds. client/commands/report/report.c asks the same way.

const CHECKPOINTS = 12;

/**
 * Evenly spaced up to round `last`, and ending with the first that has every score. They are asked
 * for one at a time, because each is a whole computation for the recommender.
 * @param {import("./api.js").ExperimentApi} api
 * @param {Results} results
 * @param {number} last
 * @returns {Promise<Checkpoint[]>}
 */
export async function loadCheckpoints(api, results, last = results.answer.rounds) {
  const { question, answer } = results;
  const before = (question.since ?? 1) - 1;
  const count = Math.min(CHECKPOINTS, last - before);
  const checkpoints = [];
  for (let i = 1; i <= count; i++) {
    const round = before + Math.round((last - before) * i / count);
    const then = await api.recommend({ ...question, versus: undefined, top: 1, through: round });
    checkpoints.push({ ...then, round });
    if (then.feedback >= answer.feedback) {
      // Where trials were handed out far ahead of their scores, look closer at the scored part.
      const isCoarse = i <= count / 2 && last - before > count;
      return isCoarse ? loadCheckpoints(api, results, round) : checkpoints;
    }
  }
  return checkpoints;
}
