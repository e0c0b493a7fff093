// A confidence scale as a ladder of values, the lowest first.

import { clamp } from "./dom.js";

export class Scale {
  constructor({ kind, resolution, ratings }) {
    this.kind = kind;
    const [lowest, step, count] = {
      percent: [50, resolution, Math.round(50 / resolution) + 1],
      ratings: [1, 1, ratings],
      none: [1, 1, 1],
    }[kind];
    this.values = Array.from({ length: count }, (_, i) => Number((lowest + i * step).toFixed(9)));
    this.top = count - 1;
  }

  // Heights run from 0 to 1. Percentages are points on a line; ratings are bands of equal height.
  rungAt(height) {
    const rung =
      this.kind === "percent" ? Math.round(height * this.top) : Math.floor(height * (this.top + 1));
    return clamp(rung, 0, this.top);
  }

  heightOf(rung) {
    return this.kind === "percent" ? rung / this.top : (rung + 0.5) / (this.top + 1);
  }

  marks() {
    if (this.kind === "percent") return [0, 1, 2, 3, 4, 5].map((i) => [i / 5, `${50 + 10 * i}`]);
    if (this.kind === "ratings") return this.values.map((k, i) => [this.heightOf(i), `${k}`]);
    return [];
  }

  confidence(rung) {
    return this.kind === "none" ? null : this.values[rung];
  }

  text(rung) {
    return { percent: `${this.values[rung]}%`, ratings: `${this.values[rung]}`, none: "✓" }[this.kind];
  }
}
