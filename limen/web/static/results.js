// Each condition's trials and fits, and the table and plots of the one on show.

import { formatNumber } from "./chart.js";
import { byId, html } from "./dom.js";
import { drawConfidence, drawHistory, drawPsychometric, drawTrack } from "./plots.js";

const SETTLE_MS = 80;
const SYMBOLS = { mu: "μ", sigma: "σ", d_prime: "d′", meta_d: "meta-d′", m_ratio: "M-ratio", w: "W" };
const UNLISTED = /^deviance$|_sd$/; // the intervals say it better
const HEADLINES = ["sigma", "w", "a", "m_ratio", "d_prime"];

const symbolOf = (parameter) => SYMBOLS[parameter] ?? parameter.replaceAll("_", " ");

export class Results {
  #records = new Map();
  #running = null;
  #picked = null; // a condition that the operator chose; until then the view follows the session
  #parameter = null;
  #timer = 0;

  constructor() {
    new ResizeObserver(() => this.#redraw()).observe(byId("charts"));
  }

  reset(conditions) {
    const blank = () => ({ trials: [], rows: [], models: new Map(), history: [] });
    this.#records = new Map(Object.entries(conditions).map(([name, c]) => [name, { ...c, ...blank() }]));
    const tabs = [...this.#records.keys()].map((name) => {
      const tab = html("button", {}, name);
      tab.onclick = () => {
        this.#picked = this.#picked === name ? null : name;
        this.#redraw();
      };
      return tab;
    });
    byId("conditions").replaceChildren(...tabs);
    byId("estimates").replaceChildren();
    this.#redraw();
  }

  follow(condition) {
    if (condition === this.#running) return;
    this.#running = condition;
    this.#redraw();
  }

  addTrial(trial) {
    this.#records.get(trial.condition).trials.push(trial);
    this.#redraw();
  }

  markVoided(attempt) {
    const trials = [...this.#records.values()].flatMap((record) => record.trials);
    trials.find((trial) => trial.attempt === attempt).status = "voided";
    this.#redraw();
  }

  addFits({ condition, rows }) {
    const record = this.#records.get(condition);
    record.rows = rows.filter((row) => !UNLISTED.test(row.parameter));
    record.models = new Map(rows.map((row) => [row.model, {}]));
    for (const row of rows) record.models.get(row.model)[row.parameter] = row.estimate;
    // After a void, the fits that held the voided trial go.
    while (record.history.at(-1)?.[0].n_trials >= (rows[0]?.n_trials ?? 0)) record.history.pop();
    if (rows.length) record.history.push(rows);
    this.#redraw();
  }

  // Once the news has paused, so that a long history is drawn once and not piece by piece.
  #redraw() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#draw(), SETTLE_MS);
  }

  #draw() {
    const name = this.#picked ?? this.#running ?? this.#records.keys().next().value;
    const record = this.#records.get(name);
    if (!record) return;
    for (const tab of byId("conditions").children) tab.setAttribute("aria-pressed", tab.textContent === name);
    const offered = record.rows.filter((row) => row.estimate !== null).map((row) => row.parameter);
    const parameter = [this.#parameter, ...HEADLINES, ...offered].find((each) => offered.includes(each));
    const symbol = parameter ? symbolOf(parameter) : "Estimate";
    byId("history-title").textContent = `${symbol} by trial`;
    drawTrack(byId("track"), record);
    drawPsychometric(byId("psychometric"), record);
    drawConfidence(byId("confidence-chart"), record);
    drawHistory(byId("history"), record, parameter, symbol);
    const trials = record.rows[0]?.n_trials;
    byId("fitted").textContent = trials ? `${trials} test trials, 95% intervals` : "";
    const rows = [...record.models.keys()].map((model) => this.#modelRow(record, model, parameter));
    byId("estimates").replaceChildren(...rows);
  }

  #modelRow(record, model, plotted) {
    const own = record.rows.filter((row) => row.model === model);
    const cells = own.filter((row) => row.estimate !== null).map((row) => this.#estimate(row, plotted));
    const reason = own.find((row) => row.estimate === null)?.note;
    if (reason) cells.push(html("span", { class: "reason" }, reason));
    return html("tr", {}, html("th", { scope: "row" }, model), html("td", {}, ...cells));
  }

  #estimate({ parameter, estimate, lower, upper, note }, plotted) {
    const ends = [lower, upper].map((end) => (end === null ? "…" : formatNumber(end)));
    const button = html(
      "button",
      { "aria-pressed": parameter === plotted, title: note || "Plot this by trial" },
      html("span", {}, symbolOf(parameter), " ", html("strong", {}, formatNumber(estimate))),
      html("small", {}, lower === null && upper === null ? "" : ends.join(" to ")),
    );
    button.onclick = () => {
      this.#parameter = parameter;
      this.#redraw();
    };
    return button;
  }
}
