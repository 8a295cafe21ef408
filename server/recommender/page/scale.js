// Axes, and the size of the numbers in a ranking.

/**
 * The largest of 1, 2 or 5 times a power of ten that is at most `size`.
 * @param {number} size
 */
export function roundSize(size) {
  const [mantissa, exponent] = size.toExponential(6).split("e").map(Number);
  return Number(`${[5, 2].find((digit) => digit <= mantissa) ?? 1}e${exponent}`);
}

/**
 * The span of the estimates and their intervals. It has some width even where they are all equal.
 * @param {RankedArm[]} ranking
 */
export function extent(ranking) {
  const values = ranking.flatMap((row) => [row.lower, row.estimate, row.upper])
    .flatMap((value) => value ?? []);
  if (values.length === 0) return { low: 0, high: 1 };
  const [low, high] = [Math.min(...values), Math.max(...values)];
  if (high - low > Math.abs(high) * 1e-12) return { low, high };
  const margin = Math.abs(high) / 10 || 1;
  return { low: low - margin, high: high + margin };
}

/**
 * The smallest difference between scores that is worth printing.
 * @param {RankedArm[]} ranking
 */
export function scoreStep(ranking) {
  const { low, high } = extent(ranking.slice(0, 10));
  return (high - low) / 20;
}

/** Places the values from `low` to `high` along a plot, with at most `most` round ticks. */
export class Axis {
  /**
   * @param {number} low
   * @param {number} high above `low`
   * @param {number} most
   */
  constructor(low, high, most) {
    this.low = low;
    this.high = high;
    // Round sizes are at most 2.5 times apart, so this is the first one that is wide enough.
    this.step = roundSize(2.499 * (high - low) / most);
    const first = Math.ceil(low / this.step);
    const length = Math.floor(high / this.step) - first + 1;
    this.ticks = Array.from({ length }, (_, i) => (first + i) * this.step);
  }

  /**
   * From 0 to 100. A value off the axis stays at its end.
   * @param {number} value
   */
  position(value) {
    return 100 * Math.min(Math.max((value - this.low) / (this.high - this.low), 0), 1);
  }

  /**
   * As an SVG coordinate, which lets a plot take any width without stretching its marks.
   * @param {number} value
   */
  at(value) {
    return `${this.position(value).toFixed(2)}%`;
  }
}
