// Axes, and their labels.

import { svg } from "./dom.js";
import { significant, toStep } from "./format.js";

/**
 * The largest of 1, 2 or 5 times a power of ten that is at most `size`.
 * @param {number} size
 */
function roundSize(size) {
  const [mantissa, exponent] = size.toExponential(6).split("e").map(Number);
  return Number(`${[5, 2].find((digit) => digit <= mantissa) ?? 1}e${exponent}`);
}

/** An axis takes in what lies within this many times the contenders' span of them. */
const AXIS_REACH = 10;
/** How many characters fit along the narrowest axis, on a phone or on paper. */
const AXIS_CHARACTERS = 30;

/**
 * An axis for the intervals of `shown`, less what would squeeze the contenders into a dot.
 * @param {Display} display
 * @param {Pick<RankedArm, "lower" | "estimate" | "upper">[]} shown
 */
export function scoreAxis(display, shown) {
  const reach = AXIS_REACH * (display.high - display.low);
  /** @param {number | null} value */
  const isNear = (value) =>
    value !== null && Math.max(display.low - value, value - display.high) <= reach;
  const values = shown.filter((row) => isNear(row.estimate))
    .flatMap((row) => [row.lower, row.estimate, row.upper].filter(isNear).map(Number));
  const low = values.reduce((a, b) => Math.min(a, b), display.low);
  const high = values.reduce((a, b) => Math.max(a, b), display.high);
  const margin = (high - low) / 20;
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

  /** @param {number} tick */
  label(tick) {
    return toStep(tick, this.step);
  }

  /**
   * The labels along a level axis, less those that would run into another or off an end.
   * @param {number} y
   */
  labels(y) {
    let taken = -Infinity;
    return this.ticks.map((tick) => {
      const [label, place] = [this.label(tick), this.position(tick)];
      const half = 50 * (label.length + 1) / AXIS_CHARACTERS;
      if (place - half < Math.max(taken, -8) || place + half > 108) return null;
      taken = place + half;
      return svg("text", { x: this.at(tick), y, "text-anchor": "middle" }, label);
    });
  }

  /**
   * The lines and labels of an upright axis.
   * @param {HTMLElement} drawing which gets a margin for the labels
   */
  gridFor(drawing) {
    const widest = Math.max(0, ...this.ticks.map((tick) => this.label(tick).length));
    drawing.style.paddingLeft = `${0.5 * widest + 0.75}rem`;
    return this.ticks.map((tick) => svg("svg", { y: `${100 - this.position(tick)}%` },
      svg("line", { class: "grid", x1: 0, x2: "100%" }),
      svg("text", { x: -8, y: 4, "text-anchor": "end" }, this.label(tick))));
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

  /** @param {number} tick which is round already */
  label(tick) {
    return significant(tick, 14);
  }
}
