// Axes, lines, bands and dots in SVG, at the size of their container.

import { clamp, html, svg } from "./dom.js";

const MARGIN = { left: 46, right: 10, top: 8, bottom: 36 };

export const formatNumber = (value) => `${Number(value.toPrecision(3))}`.replace("-", "−");

// An axis that holds all the values, with a little room at each end.
export function axisAround(values, label, { log = false, whole = false } = {}) {
  const [to, from] = log ? [Math.log, Math.exp] : [Number, Number];
  const [low, high] = [to(Math.min(...values)), to(Math.max(...values))];
  const room = 0.06 * (high - low) || 0.5;
  return { low: from(low - room), high: from(high + room), label, log, whole };
}

function logTickChoices({ low, high }) {
  const first = Math.floor(Math.log10(low));
  const decades = Array.from({ length: Math.ceil(Math.log10(high)) - first + 1 }, (_, i) => 10 ** (first + i));
  return [[1, 2, 5], [1, 3], [1]].map((steps) =>
    decades.flatMap((decade) => steps.map((step) => step * decade)).filter((t) => t >= low && t <= high),
  );
}

function evenTickChoices({ low, high, whole }, most) {
  const decade = 10 ** Math.floor(Math.log10(Math.max((high - low) / most, whole ? 1 : 0)));
  return [1, 2, 5, 10].map((factor) => {
    const step = factor * decade;
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
  });
}

// The densest ticks that fit, but crowded rather than lone: one tick gives no scale.
export function ticksOf(axis, most) {
  const choices = axis.log && axis.high / axis.low > 5 ? logTickChoices(axis) : evenTickChoices(axis, most);
  const readable = choices.filter((ticks) => ticks.length > 1);
  return readable.find((ticks) => ticks.length <= most + 1) ?? readable.at(-1) ?? choices[0];
}

function scaler({ low, high, log }, from, to) {
  const warp = log ? Math.log : Number;
  const share = (value) => (warp(clamp(value, low, high)) - warp(low)) / (warp(high) - warp(low));
  return (value) => Math.round(10 * (from + (to - from) * share(value))) / 10;
}

export function showEmpty(container, text) {
  container.parentElement.querySelector(".legend")?.remove();
  container.replaceChildren(html("p", { class: "empty" }, text));
}

export class Chart {
  constructor(container, xAxis, yAxis) {
    showEmpty(container, "");
    const { clientWidth: width, clientHeight: height } = container;
    const [left, right] = [MARGIN.left, width - MARGIN.right];
    const [top, bottom] = [MARGIN.top, height - MARGIN.bottom];
    this.x = scaler(xAxis, left, right);
    this.y = scaler(yAxis, bottom, top);
    this.xAxis = xAxis;
    this.root = svg("svg", { width, height, role: "img", "aria-label": `${yAxis.label} against ${xAxis.label}` });
    this.legend = html("span", { class: "legend" });
    container.replaceChildren(this.root);
    container.previousElementSibling.append(this.legend);
    for (const tick of ticksOf(yAxis, Math.max(2, (bottom - top) / 24))) {
      this.#add("path", { class: "grid", d: `M${left} ${this.y(tick)}H${right}` });
      this.#add("text", { class: "y", x: left - 6, y: this.y(tick) + 4 }, formatNumber(tick));
    }
    for (const tick of ticksOf(xAxis, Math.max(2, (right - left) / 44))) {
      this.#add("text", { x: this.x(tick), y: bottom + 15 }, formatNumber(tick));
    }
    this.#add("path", { class: "axis", d: `M${left} ${bottom}H${right}` });
    this.#add("text", { x: (left + right) / 2, y: height - 4 }, xAxis.label);
    this.#add("text", { transform: `translate(10 ${(top + bottom) / 2}) rotate(-90)` }, yAxis.label);
  }

  #add(tag, attributes, ...children) {
    this.root.append(svg(tag, attributes, ...children));
  }

  #through(points) {
    return `M${points.map(([x, y]) => `${this.x(x)} ${this.y(y)}`).join("L")}`;
  }

  name(style, text) {
    this.legend.append(html("span", { class: style }, text));
  }

  line(style, points) {
    if (points.length) this.#add("path", { class: `line ${style}`, d: this.#through(points) });
  }

  curve(style, valueAt) {
    const { low, high } = this.xAxis;
    const along = Array.from({ length: 121 }, (_, i) => low + ((high - low) * i) / 120);
    this.line(style, along.map((x) => [x, valueAt(x)]));
  }

  band(style, lower, upper) {
    const outline = [...lower, ...[...upper].reverse()];
    if (outline.length) this.#add("path", { class: `band ${style}`, d: `${this.#through(outline)}Z` });
  }

  // One path for all, which keeps a session of thousands of trials quick to draw.
  dots(style, points, radius = 3) {
    const dot = ([x, y, r = radius]) =>
      `M${this.x(x) - r} ${this.y(y)}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
    if (points.length) this.#add("path", { class: `dots ${style}`, d: points.map(dot).join("") });
  }
}
