// The two sliders. Neither has a value until it is touched, and only one has a value at a time.

import { clamp, html } from "./dom.js";
import { Scale } from "./scale.js";

const TYPING_MS = 1500;

export class Sliders {
  side = null; // 0 or 1
  rung = null;
  chosenAtMs = null; // when the present side was picked
  #columns;
  #onChange;
  #dragging = null;
  #openedAtMs = 0; // a press made earlier may still be on its way
  #typed = { digits: "", atMs: 0 };

  constructor(columns, onChange) {
    this.#columns = columns;
    this.#onChange = onChange;
    columns.forEach((column, side) => {
      column.onpointerdown = (event) => {
        if (event.button !== 0 || event.timeStamp < this.#openedAtMs) return;
        event.preventDefault();
        this.#dragging = event.pointerId;
        column.setPointerCapture(event.pointerId);
        this.#point(side, event);
      };
      column.onpointermove = (event) => {
        if (event.pointerId === this.#dragging) this.#point(side, event);
      };
      // Neither gives a value: a cancelled pointer reports a position that was never touched.
      column.onpointerup = column.onpointercancel = (event) => {
        if (event.pointerId === this.#dragging) this.#dragging = null;
      };
    });
  }

  reset(prompt) {
    const scale = (this.scale = new Scale(prompt.scale));
    this.side = this.rung = this.#dragging = null;
    this.#openedAtMs = performance.now();
    this.#typed.digits = "";
    this.#columns.forEach((column, side) => {
      column.dataset.scale = scale.kind;
      column.style.setProperty("--bands", scale.values.length);
      column.querySelector(".answer").textContent = prompt.answers[side];
      column.querySelector(".low").textContent = prompt.confidence_labels[0];
      column.querySelector(".high").textContent = prompt.confidence_labels[1];
      column.querySelector(".marks").replaceChildren(...scale.marks().map(mark));
      const slider = this.#slider(side);
      slider.setAttribute("aria-label", prompt.answers[side]);
      slider.setAttribute("aria-valuemin", scale.kind === "none" ? 0 : scale.values[0]);
      slider.setAttribute("aria-valuemax", scale.values.at(-1));
      slider.blur();
    });
    this.#draw();
  }

  // True if the key was one of ours.
  press({ key, timeStamp }) {
    const arrow = ["ArrowLeft", "ArrowRight"].indexOf(key);
    const focused = [0, 1].find((side) => this.#slider(side) === document.activeElement);
    const side = arrow >= 0 ? arrow : (focused ?? this.side);
    if (side === null || timeStamp < this.#openedAtMs) return false;
    const held = side === this.side ? this.rung : null;
    const rung = arrow >= 0 || key === " " ? held : this.#rungFor(key, held, timeStamp);
    if (rung === undefined) return false;
    this.#set(side, this.scale.top === 0 ? 0 : rung, timeStamp);
    return true;
  }

  #rungFor(key, held, atMs) {
    const { top, values } = this.scale;
    const page = Math.ceil(top / 5);
    const move = { ArrowUp: 1, ArrowDown: -1, PageUp: page, PageDown: -page }[key];
    if (move) return held === null ? (move > 0 ? 0 : top) : clamp(held + move, 0, top);
    if (!/^[\d.]$/.test(key)) return { Home: 0, End: top }[key];
    const longer = (atMs - this.#typed.atMs < TYPING_MS ? this.#typed.digits : "") + key;
    const digits = values.some((value) => `${value}`.startsWith(longer)) ? longer : key;
    this.#typed = { digits, atMs };
    const rung = values.indexOf(Number(digits));
    return rung < 0 ? null : rung;
  }

  #slider(side) {
    return this.#columns[side].querySelector("[role=slider]");
  }

  #point(side, event) {
    const box = this.#slider(side).getBoundingClientRect();
    this.#set(side, this.scale.rungAt((box.bottom - event.clientY) / box.height), event.timeStamp);
  }

  #set(side, rung, atMs) {
    if (side !== this.side) this.chosenAtMs = atMs;
    [this.side, this.rung] = [side, rung];
    this.#slider(side).focus({ preventScroll: true });
    this.#draw();
  }

  #draw() {
    this.#columns.forEach((column, side) => {
      const slider = this.#slider(side);
      const hasValue = side === this.side && this.rung !== null;
      column.classList.toggle("chosen", side === this.side);
      column.classList.toggle("set", hasValue);
      column.querySelector(".thumb").textContent = hasValue ? this.scale.text(this.rung) : "";
      if (hasValue) {
        column.style.setProperty("--height", this.scale.heightOf(this.rung));
        slider.setAttribute("aria-valuenow", this.scale.values[this.rung]);
      } else {
        slider.removeAttribute("aria-valuenow");
      }
    });
    this.#onChange();
  }
}

function mark([height, text]) {
  const node = html("span", {}, text);
  node.style.bottom = `${100 * height}%`;
  return node;
}
