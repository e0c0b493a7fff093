// The presenter's state. A platform is drawn as the subject's head, from three sides.

import { byId, html, svg } from "./dom.js";

// Threshold motions are a degree or less, and would not show at their true size.
const ANGLE_GAIN = 3;
const PIXELS_PER_CM = 1.2;
const UNITS = { deg: "°", cm: " cm" };
const TONES = { ready: "good", moving: "active", engaging: "active", braking: "warning", fault: "bad" };

const circle = (cx, cy, r) => svg("circle", { cx, cy, r });
const path = (d) => svg("path", { d });
const trunk = (d) => svg("path", { class: "trunk", d });
const VIEWS = [
  {
    name: "From above",
    shapes: [trunk("M-25 2q0-8 10-8h30q10 0 10 8t-10 9h-30q-10-1-10-9z"), path("M-5-11 0-23 5-11z"), circle(0, 0, 13)],
    place: (at) => [at.right_cm, -at.forward_cm, at.yaw_deg],
  },
  {
    name: "From behind",
    shapes: [trunk("M-23 31q0-15 14-15h18q14 0 14 15z"), circle(-13, 1, 3.5), circle(13, 1, 3.5), circle(0, 0, 13)],
    place: (at) => [at.right_cm, -at.up_cm, at.roll_deg],
  },
  {
    name: "From the right",
    shapes: [trunk("M-12 33v-9q0-9 10-9t11 9v9z"), path("M11-5 21 4 11 6z"), circle(0, 0, 13)],
    place: (at) => [at.forward_cm, -at.up_cm, -at.pitch_deg],
  },
];

for (const view of VIEWS) {
  view.body = svg("g", { class: "body" }, svg("path", { class: "pointer", d: "M0-44V0" }), ...view.shapes);
  const guides = svg("g", { class: "guides" }, circle(0, 0, 44), path("M-44 0H44M0-44V44"));
  const picture = svg("svg", { viewBox: "-46 -46 92 92", "aria-hidden": true }, guides, view.body);
  byId("views").append(html("figure", {}, picture, html("figcaption", {}, view.name)));
}
byId("views").title = `Angles are drawn ${ANGLE_GAIN} times their size.`;

export function showRig({ state = "", ...readings }) {
  byId("rig").hidden = !state && !Object.keys(readings).length;
  byId("rig-state").textContent = state;
  byId("rig-state").dataset.tone = TONES[state] ?? "";
  byId("readings").replaceChildren(...Object.entries(readings).map(reading));
  byId("views").hidden = !("yaw_deg" in readings);
  if (byId("views").hidden) return;
  for (const { body, place } of VIEWS) {
    const [x, y, angle] = place(readings);
    const shift = `translate(${x * PIXELS_PER_CM} ${y * PIXELS_PER_CM})`;
    body.setAttribute("transform", `${shift} rotate(${angle * ANGLE_GAIN})`);
  }
}

function reading([key, value]) {
  const words = key.split("_");
  const unit = UNITS[words.at(-1)];
  const text = unit ? `${(Math.round(value * 100) / 100).toFixed(2)}${unit}` : `${value ?? "–"}`;
  const name = (unit ? words.slice(0, -1) : words).join(" ");
  return html("div", {}, html("dt", {}, name), html("dd", {}, text.replace(/^-/, "−")));
}
