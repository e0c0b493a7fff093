// A page's link to limen. It reconnects by itself, and repeats what must not be lost.

const SESSION_OVER = 4000;
const IN_USE = 4001;
const SILENCE_MS = 3000;
const RETRY_MS = 400;

export class Link {
  #socket = null;
  #watchdog = 0;
  #nextId = 0;
  #unacknowledged = new Map();
  #onMessage;
  #onState;

  // The states are "open", "lost", "expired", "in-use" and "over".
  constructor(onMessage, onState) {
    this.#onMessage = onMessage;
    this.#onState = onState;
    sessionStorage.client ??= crypto.getRandomValues(new Uint32Array(3)).join("-");
    document.addEventListener("visibilitychange", () => this.#write(document.visibilityState));
    this.connect();
  }

  connect() {
    this.#drop();
    const address = `ws://${location.host}${location.pathname}socket`;
    const socket = (this.#socket = new WebSocket(`${address}?client=${sessionStorage.client}`));
    let isAdmitted = false;
    socket.onclose = (event) => this.#closed(event.code);
    socket.onmessage = (event) => {
      this.#expectMore();
      if (!isAdmitted) {
        isAdmitted = true;
        this.#unacknowledged.forEach((text) => this.#write(text));
        this.#onState("open");
      }
      const message = JSON.parse(event.data);
      if (message.type === "ping") this.#write(document.visibilityState);
      else if (message.type === "ack") this.#unacknowledged.delete(message.id);
      else this.#onMessage(message);
    };
    this.#expectMore();
  }

  // Now or never: a command to move must not arrive late.
  send(message) {
    this.#write(JSON.stringify({ ...message, id: this.#nextId++ }));
  }

  // Again on each new connection, until it is acknowledged. One of each type is kept.
  deliver(message) {
    for (const [id, text] of this.#unacknowledged) {
      if (JSON.parse(text).type === message.type) this.#unacknowledged.delete(id);
    }
    const id = this.#nextId++;
    this.#unacknowledged.set(id, JSON.stringify({ ...message, id }));
    this.#write(this.#unacknowledged.get(id));
  }

  #write(text) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(text);
  }

  // A socket over a dead network can look open for minutes.
  #expectMore() {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#closed(), SILENCE_MS);
  }

  #drop() {
    clearTimeout(this.#watchdog);
    if (!this.#socket) return;
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#socket = null;
  }

  #closed(code) {
    this.#drop();
    if (code === SESSION_OVER) return this.#onState("over");
    if (code === IN_USE) return this.#onState("in-use");
    this.#onState("lost");
    this.#watchdog = setTimeout(() => this.#retry(), RETRY_MS);
  }

  // A refused socket gives no reason, so ask for the page. A resumed session has a new token.
  async #retry() {
    const signal = AbortSignal.timeout(SILENCE_MS);
    const reply = await fetch(location.href, { method: "HEAD", signal }).catch(() => null);
    if (reply?.status === 403) this.#onState("expired");
    else if (reply) this.connect();
    else this.#closed();
  }
}
