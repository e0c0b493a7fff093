// The console's four plots. Each takes its container and one condition's record.

import { Chart, axisAround, showEmpty } from "./chart.js";

const NO_TRIALS = "No answered test trials yet.";
const LOG_SCALED = ["sigma", "k", "w"];
const MOST_BINS = 6; // on each side

const withUnit = (label, { unit }) => (unit ? `${label} (${unit})` : label);
const counted = ({ trials }) => trials.filter((t) => t.status === "answered" && t.phase === "test");
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const radiusOf = (some, all) => 1.5 + 12 * Math.sqrt(some.length / Math.max(all.length, 40));
const seriesStyle = (record, model) => `series-${[...record.models.keys()].indexOf(model) % 6}`;

// Abramowitz & Stegun 26.2.16, good to 1e-5.
function normalCdf(z) {
  const t = 1 / (1 + 0.33267 * Math.abs(z));
  const density = Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);
  const tail = density * t * (0.4361836 + t * (-0.1201676 + t * 0.937298));
  return z > 0 ? 1 - tail : tail;
}

export function drawTrack(container, record) {
  const trials = record.trials.map((trial, index) => ({ ...trial, point: [index + 1, trial.level] }));
  if (!trials.length) return showEmpty(container, "No trials yet.");
  const levels = trials.map((trial) => trial.level);
  const hasRightAnswer = trials[0].side !== 0;
  const chart = new Chart(
    container,
    axisAround([1, Math.max(trials.length, 10)], "Presentation", { whole: true }),
    axisAround(levels, withUnit("Level", record), { log: hasRightAnswer }),
  );
  const [first, second] = hasRightAnswer ? ["Wrong", "Correct"] : record.answers;
  const kindOf = (trial) => {
    if (trial.status !== "answered") return "lost";
    if (trial.phase === "practice") return "practice";
    return trial.choice === (trial.side || 1) ? "second" : "first";
  };
  chart.line("thread", trials.map((trial) => trial.point));
  for (const [kind, name] of Object.entries({ second, first, practice: "Practice", lost: "Not counted" })) {
    const points = trials.filter((trial) => kindOf(trial) === kind).map((trial) => trial.point);
    chart.dots(kind, points, trials.length > 250 ? 2 : 3.5);
    if (points.length) chart.name(`key ${kind}`, name);
  }
}

function grouped(items, keyOf) {
  const groups = new Map(items.map((item) => [keyOf(item), []]));
  for (const item of items) groups.get(keyOf(item)).push(item);
  return [...groups.values()];
}

// By side, and by level or, where there are many, by ranges that hold about equal numbers.
function binned(trials) {
  const sizes = trials.map((trial) => Math.abs(trial.stimulus)).sort((a, b) => a - b);
  const isFew = new Set(sizes).size <= MOST_BINS;
  return grouped(trials, ({ stimulus }) => {
    const rank = sizes.indexOf(Math.abs(stimulus));
    return `${stimulus > 0} ${isFew ? rank : Math.floor((MOST_BINS * rank) / sizes.length)}`;
  });
}

function stimulusAxis(trials, record) {
  const values = trials.flatMap((t) => (t.side ? [t.stimulus, -t.stimulus] : [t.stimulus]));
  return axisAround(values, withUnit("Stimulus", record));
}

export function drawPsychometric(container, record) {
  const trials = counted(record);
  if (!trials.length) return showEmpty(container, NO_TRIALS);
  const share = { low: -4, high: 104, label: `${record.answers[1]} (%)` };
  const chart = new Chart(container, stimulusAxis(trials, record), share);
  const points = binned(trials).map((bin) => [
    mean(bin.map((trial) => trial.stimulus)),
    100 * mean(bin.map((trial) => Number(trial.choice > 0))),
    radiusOf(bin, trials),
  ]);
  chart.dots("data", points);
  for (const [model, { mu, sigma, lapse }] of record.models) {
    if (mu == null || sigma == null) continue;
    const slip = lapse ?? 0;
    chart.curve(seriesStyle(record, model), (x) => 100 * (slip / 2 + (1 - slip) * normalCdf((x - mu) / sigma)));
    chart.name(seriesStyle(record, model), model);
  }
}

export function drawConfidence(container, record) {
  const rated = counted(record).filter((trial) => trial.confidence !== null);
  if (!rated.length) return showEmpty(container, counted(record).length ? "No confidence reports." : NO_TRIALS);
  const { scale, ratings } = rated.at(-1);
  const trials = rated.filter((trial) => trial.scale === scale);
  if (scale === "ratings") {
    const axis = axisAround([-ratings, ratings], `Rating, + for ${record.answers[1]}`, { whole: true });
    const chart = new Chart(container, stimulusAxis(trials, record), axis);
    const cells = grouped(trials, (t) => `${t.stimulus} ${t.choice * t.confidence}`);
    const point = (cell) => [cell[0].stimulus, cell[0].choice * cell[0].confidence, radiusOf(cell, trials)];
    return chart.dots("data", cells.map(point));
  }
  const axis = { low: -4, high: 104, label: `Sure of ${record.answers[1]} (%)` };
  const chart = new Chart(container, stimulusAxis(trials, record), axis);
  chart.dots("data", trials.map((t) => [t.stimulus, 50 + t.choice * (t.confidence - 50)]), 2.5);
  const { mu, sigma, k, slope } = record.models.get("csd") ?? {};
  if (mu == null || (slope ?? k) == null) return;
  const fitted = (x) => (slope == null ? normalCdf((x - mu) / (k * sigma)) : 0.5 + slope * (x - mu));
  chart.curve(seriesStyle(record, "csd"), (x) => 100 * Math.min(1, Math.max(0, fitted(x))));
  chart.name(seriesStyle(record, "csd"), "csd");
}

export function drawHistory(container, record, parameter, symbol) {
  const fitted = record.history.flat().filter((row) => row.parameter === parameter && row.estimate !== null);
  const series = grouped(fitted, (row) => row.model);
  if (!series.length) return showEmpty(container, "No estimate yet.");
  // The first intervals are enormous, so the later three quarters set the scale.
  const recent = series.flatMap((rows) => rows.slice(Math.floor(rows.length / 4)));
  const extent = recent.flatMap((row) => [row.estimate, row.lower, row.upper]).filter((v) => v !== null);
  const log = LOG_SCALED.includes(parameter) && extent.every((value) => value > 0);
  const most = Math.max(10, ...recent.map((row) => row.n_trials));
  const yAxis = axisAround(extent, symbol, { log });
  const chart = new Chart(container, axisAround([1, most], "Test trials", { whole: true }), yAxis);
  for (const rows of series) {
    const { model } = rows[0];
    const style = seriesStyle(record, model);
    const bounded = rows.filter((row) => row.lower !== null || row.upper !== null);
    const edge = (end, open) => bounded.map((row) => [row.n_trials, row[end] ?? open]);
    chart.band(style, edge("lower", yAxis.low), edge("upper", yAxis.high));
    chart.line(style, rows.map((row) => [row.n_trials, row.estimate]));
    chart.dots(style, [[rows.at(-1).n_trials, rows.at(-1).estimate]]);
    chart.name(style, model);
  }
}
