import { byId, minutesAndSeconds } from "./dom.js";
import { Link } from "./link.js";
import { Sliders } from "./sliders.js";

const HOLD_MS = 600;
const NOTICES = {
  "in-use": "Another tablet is in use for this session.",
  expired: "This link has expired. Scan the new code.",
  over: "The session has ended.",
};

let view = { kind: "dark" };
let doneWith = null; // the view that was answered or dismissed here
let notice = null;
let countdown = 0;

const sliders = new Sliders([byId("first"), byId("second")], showChoice);
const link = new Link(showView, showLinkState);

function showView(next) {
  const isSamePrompt = next.kind === "prompt" && next.number === view.number;
  view = next;
  for (const name of ["start", "confirm", "missed", "stop"]) {
    for (const node of document.querySelectorAll(`.${name}-text`)) {
      node.textContent = view.wording[name];
    }
  }
  if (view.kind !== "prompt") fillScreen();
  else if (!isSamePrompt) openPrompt();
  reveal();
}

function showLinkState(state) {
  notice = state === "over" && view.kind === "end" ? null : NOTICES[state];
  byId("notice-text").textContent = notice ?? "";
  byId("retry").hidden = state !== "in-use";
  byId("offline").hidden = state !== "lost";
  reveal();
}

function reveal() {
  const isDark = view.kind === "dark" || view.number === doneWith;
  const part = notice ? "notice" : isDark ? "dark" : view.kind === "prompt" ? "prompt" : "screen";
  for (const id of ["notice", "prompt", "screen"]) byId(id).hidden = id !== part;
  document.body.dataset.part = part;
}

function fillScreen() {
  const isDismissed = view.kind === "instructions" || view.kind === "break";
  byId("screen").dataset.kind = view.kind;
  byId("text").textContent = view.text;
  byId("start").hidden = byId("screen-hint").hidden = !isDismissed;
  byId("continue").hidden = !view.may_resume;
  countDownTo(performance.now() + 1000 * view.wait_s);
}

function countDownTo(endMs) {
  const leftS = Math.ceil((endMs - performance.now()) / 1000);
  byId("start").disabled = leftS > 0;
  byId("countdown").textContent = leftS > 0 ? minutesAndSeconds(leftS) : "";
  clearTimeout(countdown);
  if (leftS > 0) countdown = setTimeout(countDownTo, 200, endMs);
}

// Times count from when this tab first showed the prompt, even through a reload.
function openPrompt() {
  byId("question").textContent = view.question;
  sliders.reset(view);
  const prompt = `${location.pathname}${view.attempt}`;
  const stamp = () => {
    if (sessionStorage.prompt === prompt) return;
    Object.assign(sessionStorage, { prompt, shownMs: performance.timeOrigin + performance.now() });
  };
  if (document.hidden) requestAnimationFrame(stamp);
  else stamp();
}

function secondsSincePrompt(atMs) {
  const elapsedMs = performance.timeOrigin + atMs - Number(sessionStorage.shownMs);
  const isKnown = sessionStorage.prompt === `${location.pathname}${view.attempt}` && elapsedMs >= 0;
  return isKnown ? Math.round(elapsedMs * 10) / 1e4 : null;
}

function showChoice() {
  const { side, rung, scale } = sliders;
  byId("chosen-answer").textContent = side === null ? "" : view.answers[side];
  byId("chosen-confidence").textContent = rung === null ? "" : scale.text(rung);
  byId("confirm").disabled = rung === null;
}

function finishView(message) {
  if (doneWith === view.number) return;
  doneWith = view.number;
  link.deliver(message);
  reveal();
}

function confirm(event) {
  if (sliders.rung === null) return;
  finishView({
    type: "answer",
    attempt: view.attempt,
    choice: sliders.side ? 1 : -1,
    confidence: sliders.scale.confidence(sliders.rung),
    response_time_s: secondsSincePrompt(sliders.chosenAtMs),
    confidence_time_s: secondsSincePrompt(event.timeStamp),
  });
}

function dismiss() {
  finishView({ type: "ready", view: view.number });
  // On a real tablet the browser's own bars would light the room.
  const isThisComputer = ["127.0.0.1", "localhost"].includes(location.hostname);
  if (!isThisComputer) document.documentElement.requestFullscreen?.().catch(() => {});
}

// A click counts only if its press began on the same view: a finger may be resting on the glass.
let pressedOn = null;
const onClick = (id, action) => {
  byId(id).onclick = (event) => {
    if (event.detail === 0 || pressedOn === view.number) action(event);
  };
};
onClick("confirm", confirm);
onClick("missed", () => finishView({ type: "missed", attempt: view.attempt }));
onClick("start", dismiss);
onClick("continue", () => link.send({ type: "continue", view: view.number }));
byId("retry").onclick = () => link.connect();

const stop = () => link.deliver({ type: "stop" });

// A hold works on every screen, anywhere but on a control, and carries on from one to the next.
const holds = new Map();

function release({ pointerId }) {
  clearTimeout(holds.get(pointerId));
  holds.delete(pointerId);
  byId("ring").hidden = holds.size === 0;
}

addEventListener("pointerdown", (event) => {
  pressedOn = view.number;
  if (notice || event.target.closest("button:enabled, .column")) return;
  release(event);
  const held = () => {
    stop();
    release(event);
  };
  holds.set(event.pointerId, setTimeout(held, HOLD_MS));
  Object.assign(byId("ring").style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
  byId("ring").hidden = false;
});
addEventListener("pointerup", release);
// Only the text can scroll. Any other cancelled touch, such as a whole palm, still means stop.
addEventListener("pointercancel", (event) => event.target === byId("text") && release(event));
addEventListener("contextmenu", (event) => event.preventDefault());

// Likewise a key that was already down when the view changed does not count, however it repeats.
const keysPressedOn = new Map();

addEventListener("keydown", (event) => {
  if (!event.repeat) keysPressedOn.set(event.key, view.number);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (keysPressedOn.get(event.key) !== view.number) return event.preventDefault();
  if (event.key === "Escape") return event.repeat || notice || stop();
  if (event.target.closest("button") && ["Enter", " "].includes(event.key)) return;
  const part = document.body.dataset.part;
  if (part === "screen" && event.key === "Enter") {
    byId("screen").querySelector("button:enabled:not([hidden])")?.click();
  } else if (part === "prompt" && event.key === "Enter") {
    confirm(event);
  } else if (part === "prompt" && sliders.press(event)) {
    event.preventDefault();
  }
});
