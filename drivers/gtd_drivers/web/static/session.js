// What the page knows of one worktree or job, and the way by which its views act on it.

import { Server } from "./server.js";

export class Session {
  revision = 0;
  overview = null;
  now = null;
  activity = [];
  connection = "connecting";
  /** Why the server will not talk to this page, if it has said so. */
  lockedOut = null;
  refusal = null;
  #onChange;
  #wake = null;
  #ended = new AbortController();
  #lastAction = Promise.resolve();

  constructor(job, onChange) {
    this.job = job;
    this.server = new Server(job);
    this.#onChange = onChange;
    this.server.follow({
      onUpdate: (update) => this.#take(update),
      onFault: (fault) => this.#lose(fault),
      signal: this.#ended.signal,
    });
  }

  get acts() {
    return Boolean(this.overview?.acts);
  }

  end() {
    this.#ended.abort();
  }

  /** Act after any earlier action, and return whether it was done. At a gate, `body` names the tip that was shown. */
  act(action, body = {}, job = this.job) {
    this.#lastAction = this.#lastAction.then(async () => {
      try {
        this.refusal = null;
        const { revision } = await new Server(job).act(action, { ...body, stamp: this.now?.gate?.stamp });
        while (this.revision < revision && this.connection === "live") await this.#nextUpdate();
      } catch (refusal) {
        this.refusal = refusal;
      }
      this.#onChange();
      return !this.refusal;
    });
    return this.#lastAction;
  }

  dismissRefusal() {
    this.refusal = null;
    this.#onChange();
  }

  #nextUpdate() {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  #take({ activity, ...state }) {
    const isNews = activity || Object.keys(state).length > 0 || this.connection !== "live";
    if (this.connection !== "live" || activity?.replaced) this.activity = [];
    for (const entry of activity?.entries ?? []) this.activity.push(entry);
    Object.assign(this, state, { connection: "live", lockedOut: null });
    if (isNews) this.#onChange();
    this.#wake?.();
  }

  #lose(fault) {
    if (fault && !fault.status) console.warn(fault);
    this.connection = "lost";
    this.lockedOut = fault?.status ? fault : null;
    this.#wake?.();
    this.#onChange();
  }
}
