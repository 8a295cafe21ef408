// Axes, and the size of the numbers in a ranking.

/**
 * The largest of 1, 2 or 5 times a power of ten that is at most `size`.
 * @param {number} size
 */
export function roundSize(size) {
  const [mantissa, exponent] = size.toExponential(6).split("e").map(Number);
  return Number(`${[5, 2].find((digit) => digit <= mantissa) ?? 1}e${exponent}`);
}

/** The rule below is the terminal's too, in client/terminal/ranking.c. */
const CONTENDER_ROWS = 10;
const CONTENDER_REACH = 20;

/**
 * The range of the leader's interval, and of the next rows' estimates unless they are in another
 * league. `span` is above 0 even where all of those are equal.
 * @param {RankedArm[]} ranking
 */
function contenders([leader, ...others]) {
  const first = leader.estimate ?? 0;
  let [low, high] = [leader.lower ?? first, leader.upper ?? first];
  others.slice(0, CONTENDER_ROWS - 1).forEach((row, index) => {
    const reach = Math.max(high - low, index === 0 ? Math.abs(first) : 0);
    if (row.estimate === null || Math.abs(row.estimate - first) > CONTENDER_REACH * reach) return;
    [low, high] = [Math.min(low, row.estimate), Math.max(high, row.estimate)];
  });
  const span = high - low > Math.abs(high) * 1e-12 ? high - low : Math.abs(first) || 0.5;
  return { low, high, span };
}

/**
 * The smallest difference between scores that is worth printing.
 * @param {RankedArm[]} ranking
 */
export function scoreStep(ranking) {
  return 10 ** (Math.floor(Math.log10(contenders(ranking).span)) - 2);
}

/**
 * Only the reader knows what gap matters. Until they say, take a part of the contenders' span.
 * @param {RankedArm[]} ranking
 */
export function startingTolerance(ranking) {
  return roundSize(contenders(ranking).span / 10);
}

/**
 * An axis for the intervals of `shown`, less what would squeeze the contenders into a dot.
 * @param {RankedArm[]} ranking
 * @param {RankedArm[]} shown
 */
export function scoreAxis(ranking, shown) {
  const leading = contenders(ranking);
  /** @param {number | null} value */
  const isNear = (value) => value !== null &&
    Math.max(leading.low - value, value - leading.high) <= CONTENDER_REACH * leading.span;
  const values = shown.filter((row) => isNear(row.estimate))
    .flatMap((row) => [row.lower, row.estimate, row.upper].filter(isNear).map(Number));
  const low = values.reduce((a, b) => Math.min(a, b), leading.low);
  const high = values.reduce((a, b) => Math.max(a, b), leading.high);
  const margin = Math.max(high - low, leading.span) / 20;
  return new Axis(low - margin, high + margin, 6);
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

  /** @param {number} value */
  holds(value) {
    return value >= this.low && value <= this.high;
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

/** Places prices by their ratios, with ticks at round amounts. */
export class PriceAxis extends Axis {
  /** @param {number[]} prices each above 0 */
  constructor(prices) {
    const logs = prices.map(Math.log10);
    const low = logs.reduce((a, b) => Math.min(a, b));
    const high = logs.reduce((a, b) => Math.max(a, b));
    const margin = (high - low) / 15 || 0.1;
    super(low - margin, high + margin, 5);
    if (high - low < 0.7) {
      this.ticks = new Axis(10 ** this.low, 10 ** this.high, 5).ticks;
      return;
    }
    const powers = Array.from({ length: Math.ceil(this.high) - Math.floor(this.low) + 1 },
      (_, i) => Math.floor(this.low) + i);
    const digits = high - low < 1.8 ? [1, 2, 5] : high - low < 2.8 ? [1, 3] : [1];
    this.ticks = powers.filter((power) => power % Math.ceil((high - low) / 5) === 0)
      .flatMap((power) => digits.map((digit) => Number(`${digit}e${power}`)))
      .filter((tick) => this.holds(Math.log10(tick)));
  }

  /** @param {number} price */
  position(price) {
    return super.position(Math.log10(price));
  }
}
