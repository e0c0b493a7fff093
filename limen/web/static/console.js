import { byId, html, minutesAndSeconds } from "./dom.js";
import { Link } from "./link.js";
import { Results } from "./results.js";
import { showRig } from "./rig.js";
import { Scale } from "./scale.js";

const TITLES = { disengaged: "Not engaged", break: "On a break" };
const OFFLINE = {
  lost: "No connection to limen, so this page cannot stop anything. Use the hardware stop or the terminal.",
  expired: "This link has expired. Open the one that limen printed last.",
  over: "limen has exited.",
};

let session = null;
let state = null;
const results = new Results();

const handlers = {
  session: showSession,
  state: showState,
  rig: ({ status }) => showRig(status),
  entries: ({ entries }) => entries.forEach(handle),
  log: addToLog,
  trial: (trial) => results.addTrial(trial),
  voided: ({ attempt }) => results.markVoided(attempt),
  fits: (fits) => results.addFits(fits),
};
const handle = (message) => handlers[message.type](message);
const link = new Link(handle, showLinkState);

function showLinkState(linkState) {
  const isOver = linkState === "over";
  byId("offline").textContent = OFFLINE[linkState] ?? "";
  byId("offline").hidden = linkState === "open" || (isOver && state?.state === "ended");
  byId("stop").disabled = isOver;
  for (const fields of document.querySelectorAll("fieldset")) fields.disabled = linkState !== "open";
}

function showSession(next) {
  session = next;
  document.title = `${session.subject} · limen console`;
  byId("protocol").textContent = session.protocol;
  byId("who").textContent = `${session.subject} · session ${session.session} · ${session.rig}`;
  byId("simulated").textContent = `Simulated ${session.simulated.join(", ")}`;
  byId("simulated").hidden = !session.simulated.length;
  byId("device").textContent = session.device;
  byId("pairing").hidden = !session.pairing;
  if (session.pairing) {
    byId("code").src = session.pairing.code;
    byId("tablet-link").href = session.pairing.url;
    const isLocal = new URL(session.pairing.url).hostname.startsWith("127.");
    byId("pairing-text").textContent = isLocal
      ? "For a real tablet, set responder.host in the rig file."
      : "Scan this with the tablet.";
  }
  byId("blind").textContent = session.is_blind ? "Show results" : "Hide results";
  byId("blinded").hidden = !session.is_blind;
  for (const id of ["charts", "estimates-card"]) byId(id).hidden = session.is_blind;
  byId("log").replaceChildren();
  results.reset(session.conditions);
  showPrompt(state?.prompt);
}

function showState(next) {
  const before = state;
  state = next;
  const name = state.state;
  byId("state-card").dataset.state = name;
  byId("state").textContent = TITLES[name] ?? name;
  byId("message").textContent = state.message || (name === "running" ? describeTrial() : "");
  byId("engage").hidden = name !== "disengaged" && name !== "fault";
  const awaitsSubject = name === "break" || (name === "waiting" && !state.tablet_problem);
  byId("resume").hidden = name !== "paused" && !awaitsSubject;
  byId("resume").textContent = name === "paused" && state.trial ? "Resume" : "Start";
  byId("pause").hidden = ["disengaged", "fault", "paused", "ended"].includes(name);
  byId("void").disabled = !state.voidable || name === "ended";
  byId("end").disabled = name === "ended";
  showProgress();
  if (state.prompt?.attempt !== before?.prompt?.attempt) byId("confidence").value = "";
  showPrompt(state.prompt);
  if (!before || state.tablet_problem !== before.tablet_problem) showTablet(state.tablet_problem);
  if (state.trial) results.follow(state.trial.condition);
}

function describeTrial() {
  if (!state.trial) return "";
  const { condition, phase, number } = state.trial;
  return `${condition}, ${phase} trial ${number}${state.prompt ? ": waiting for the answer" : ""}`;
}

function showProgress() {
  const { trials_done: done, trials_at_most: most, time_left_s: leftS } = state;
  byId("count").textContent = `${done} of ${most} trials`;
  Object.assign(byId("bar"), { max: most, value: done });
  const left = leftS < 60 ? "under a minute left" : `about ${Math.round(leftS / 60)} min left`;
  byId("time-left").textContent = state.state === "ended" ? "" : left;
}

function showTablet(problem) {
  byId("tablet-state").textContent = problem ? "Away" : "Connected";
  byId("tablet-state").dataset.tone = problem ? "warning" : "good";
  byId("pairing-details").open = Boolean(problem);
}

function showPrompt(prompt) {
  const answers = prompt?.answers ?? Object.values(session.conditions)[0].answers;
  [byId("first").textContent, byId("second").textContent] = answers;
  byId("spoken-fields").disabled = !prompt;
  if (!prompt) return;
  const { kind, values } = new Scale(prompt.scale);
  const [min, max, isUnused] = [values[0], values.at(-1), kind === "none"];
  const step = prompt.scale.resolution ?? 1;
  const placeholder = `${min}–${max}`;
  Object.assign(byId("confidence"), { min, max, step, placeholder, hidden: isUnused, disabled: isUnused });
}

function addToLog({ t_s: timeS, text, kind }) {
  const time = html("time", {}, minutesAndSeconds(timeS));
  byId("log").prepend(html("li", { class: kind }, time, html("span", {}, text)));
}

function enterAnswer(choice) {
  if (!byId("spoken").reportValidity()) return;
  const confidence = byId("confidence").disabled ? null : byId("confidence").valueAsNumber;
  link.send({ type: "answer", attempt: state.prompt.attempt, choice, confidence });
}

function askReason(title, text, action, order) {
  byId("dialog-title").textContent = title;
  byId("dialog-text").textContent = text;
  byId("dialog-yes").textContent = action;
  byId("reason").value = "";
  byId("dialog").onsubmit = () => link.send({ ...order, text: byId("reason").value });
  byId("dialog").show();
}

const stop = () => link.deliver({ type: "stop" });
byId("stop").onpointerdown = stop; // on the press, not the release
byId("stop").onclick = (event) => event.detail === 0 && stop();
addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && stop(), true);

// Not on a double click's second half, which may land on the button that took the first's place.
for (const type of ["engage", "resume", "pause"]) {
  byId(type).onclick = (event) => event.detail < 2 && link.send({ type });
}
byId("void").onclick = () => {
  const { attempt, number } = state.voidable;
  const text = "Its answer is left out of the fits, and its selector is rewound.";
  askReason(`Void trial ${number}?`, text, "Void trial", { type: "void", attempt });
};
byId("end").onclick = () => {
  const text = "The trials so far are kept and fitted. limen resume can carry on later.";
  askReason("End the session?", text, "End session", { type: "end" });
};
byId("dialog-no").onclick = () => byId("dialog").close();
byId("blind").onclick = () => link.send({ type: "blind", is_on: !session.is_blind });
byId("first").onclick = () => enterAnswer(-1);
byId("second").onclick = () => enterAnswer(1);
byId("missed").onclick = () => link.send({ type: "missed", attempt: state.prompt.attempt });
byId("spoken").onsubmit = (event) => event.preventDefault();
byId("note-form").onsubmit = (event) => {
  event.preventDefault();
  link.send({ type: "note", text: byId("note").value });
  byId("note").value = "";
};
