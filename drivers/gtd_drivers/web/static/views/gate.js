// What every kind of gate has.

import { fill, h, prose } from "../dom.js";
import { Drafts } from "../drafts.js";
import { alarm, card, fileList, heading, spoken } from "../parts.js";

/** The gate as one view showed it: its actions name that tip, and so are refused once the process has moved. */
export class ShownGate {
  /** Says why the last run did not get past the gate, and lists the person's own edits. */
  notices = h("div.stack");
  #session;
  #tip;

  constructor(session) {
    this.#session = session;
    this.#tip = session.now.tip;
    this.drafts = new Drafts(session.now.root, this.#tip);
  }

  heading(turn = "Your turn") {
    const { now, acts } = this.#session;
    const elsewhere = "This page only shows it. To answer here, run `gtd-loop --web`.";
    return heading("yours", turn, now.gate.label, prose(now.gate.message), !acts && h("div.muted", spoken(elsewhere)));
  }

  act(action, body) {
    return this.#session.act(action, { ...body, tip: this.#tip });
  }

  /** Answer the gate, after which its drafts have served. */
  async handIn(action, body) {
    const done = await this.act(action, body);
    if (done) this.drafts.clear();
    return done;
  }

  update() {
    const { now, overview } = this.#session;
    const stop = overview.failure ?? now.stop;
    const edits = now.edits.length > 0 && card("Your edits", fileList(now.edits));
    fill(this.notices, stop && alarm(stop), overview.advice && spoken(overview.advice), edits);
  }
}

/** The bar that stays at the bottom, with how far you are and what you can do. */
export const actionBar = (progress, ...buttons) => h("div.action-bar", progress, h("div.buttons", buttons));
