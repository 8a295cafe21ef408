// Asks what the recommendation was at earlier rounds.

const CHECKPOINTS = 12;

/**
 * Evenly spaced, and ending with the first that has every score. They are asked for one at a time,
 * because each is a whole computation for the recommender.
 * @param {import("./api.js").ExperimentApi} api
 * @param {number} rounds
 * @param {number} feedback the scores that there are in all
 * @returns {Promise<Checkpoint[]>}
 */
export async function loadCheckpoints(api, rounds, feedback) {
  const count = Math.min(CHECKPOINTS, rounds);
  const checkpoints = [];
  for (let i = 1; i <= count; i++) {
    const round = Math.round(rounds * i / count);
    const answer = await api.recommend({ top: 1, through: round });
    checkpoints.push({ ...answer, round });
    if (answer.feedback >= feedback) {
      // Where trials were handed out far ahead of their scores, look closer at the scored part.
      return i <= count / 2 && rounds > count ? loadCheckpoints(api, round, feedback) : checkpoints;
    }
  }
  return checkpoints;
}
