// The diagram: which machines are unfolded, what is marked, and whether the view follows the process.

import { h } from "../dom.js";
import { Viewport } from "./viewport.js";

const MAX_STATES_UNFOLDED_AT_FIRST = 16;

export class Diagram {
  canvas = h("div.canvas", { tabIndex: 0, role: "group", ariaLabel: "Diagram: arrow keys pan, plus and minus zoom" });
  fault = h("p.fault", { role: "alert" });
  #follow = h("button", { ariaPressed: true, onclick: () => this.#setFollowing(!this.#following) }, "Follow");
  #foldAll = h("button", { onclick: () => this.#toggleAll() }, "Unfold all");
  #server;
  #viewport = new Viewport(this.canvas, () => this.#setFollowing(false));
  #following = true;
  #unfolded = new Set();
  #wanted = "";
  #loading = Promise.resolve();
  #elements = new Map();
  #view = null;

  /** `inspect` is called with the name of a state that the person picks. */
  constructor(server, inspect) {
    this.#server = server;
    const activate = (element) => {
      if (element.matches(".machine, .heading")) this.#toggle(element.dataset.name);
      else inspect(element.dataset.name);
    };
    this.canvas.addEventListener("click", ({ target }) => {
      if (target.closest("[data-name]")) activate(target.closest("[data-name]"));
    });
    this.canvas.addEventListener("keydown", (event) => {
      if (event.key === "c" && !event.ctrlKey && !event.metaKey) this.#setFollowing(true);
      if (!["Enter", " "].includes(event.key) || !event.target.dataset.name) return;
      event.preventDefault();
      activate(event.target);
    });
    this.canvas.addEventListener("keyup", ({ key, target }) => {
      if (key === "Tab" && target.dataset.name) this.#viewport.reveal(target);
    });
    this.tools = [
      this.#follow,
      h("button", { onclick: this.#viewport.fit }, "Fit"),
      h("button", { ariaLabel: "Zoom out", onclick: this.#viewport.zoomOut }, "−"),
      h("button", { ariaLabel: "Zoom in", onclick: this.#viewport.zoomIn }, "+"),
      this.#foldAll,
    ];
    new ResizeObserver(() => this.#mark()).observe(this.canvas);
  }

  /** Show the page's view of the project: its workflow, its history, and the resting and selected states. */
  async update(view) {
    this.#view = view;
    if (this.#following) {
      const { states, machines } = view.workflow;
      const small = states.size <= MAX_STATES_UNFOLDED_AT_FIRST;
      this.#unfolded = new Set(small ? machines : [this.#home, view.selected].filter(Boolean).flatMap(around));
    }
    await this.#load();
  }

  /** Unfold and pan as far as it takes to see a state. */
  async reveal(name) {
    for (const machine of around(name)) this.#unfolded.add(machine);
    await this.#load();
    if (this.#shownAs(name)) this.#viewport.reveal(this.#shownAs(name));
  }

  focus(name) {
    (this.#shownAs(name) ?? this.canvas).focus({ preventScroll: true });
  }

  get #home() {
    return this.#view.resting ?? this.#view.workflow.initial;
  }

  get #allUnfolded() {
    return this.#view.workflow.machines.every((machine) => this.#unfolded.has(machine));
  }

  #shownAs(name) {
    return this.#elements.get(lineage(name).findLast((each) => this.#elements.has(each)));
  }

  #setFollowing(following) {
    this.#following = following;
    this.#follow.ariaPressed = following;
    if (following && this.#view) this.update(this.#view);
  }

  async #toggle(machine) {
    this.#setFollowing(false);
    if (!this.#unfolded.delete(machine)) this.#unfolded.add(machine);
    const before = this.#shownAs(machine).getBoundingClientRect();
    await this.#load();
    // All else may move, but what was clicked stays under the pointer.
    const after = this.#shownAs(machine)?.getBoundingClientRect() ?? before;
    this.#viewport.shift(before.x - after.x, before.y - after.y);
  }

  async #toggleAll() {
    this.#setFollowing(false);
    this.#unfolded = new Set(this.#allUnfolded ? [] : this.#view.workflow.machines);
    await this.#load();
    if (this.#shownAs(this.#home)) this.#viewport.centre(this.#shownAs(this.#home));
  }

  async #load() {
    const unfold = [...this.#unfolded].sort();
    const wanted = `${unfold} ${this.#view.workflow.version}`;
    if (wanted !== this.#wanted) {
      this.#wanted = wanted;
      this.#loading = this.#fetch(unfold, wanted);
    }
    await this.#loading;
    this.#mark();
  }

  async #fetch(unfold, wanted) {
    this.canvas.ariaBusy = true;
    const answer = await this.#server.get("diagram", { unfold }).catch((refusal) => refusal);
    if (wanted !== this.#wanted) return;
    this.canvas.ariaBusy = false;
    this.fault.textContent = answer.message ?? "";
    if (answer instanceof Error) this.#wanted = "";
    else this.#adopt(new DOMParser().parseFromString(answer, "image/svg+xml").documentElement);
  }

  #adopt(svg) {
    const focused = this.canvas.contains(document.activeElement) && document.activeElement.dataset.name;
    this.#viewport.show(svg);
    this.#elements = new Map([...svg.querySelectorAll("[data-name]")].map((each) => [each.dataset.name, each]));
    for (const element of this.#elements.values()) {
      element.tabIndex = 0;
      element.role = "button";
      if (element.matches(".machine, .heading")) element.ariaExpanded = element.matches(".heading");
    }
    if (focused) this.focus(focused);
  }

  #mark() {
    if (!this.#elements.size) return;
    const { history, resting, selected, workflow } = this.#view;
    const turns = history?.underWay ? history.turns : [];
    const taken = new Set(turns.map(({ source, target }) => `${source}>${target}`));
    const visited = new Set(turns.flatMap(({ source, target }) => [source, target]).flatMap(lineage));
    const current = resting && this.#shownAs(resting);
    for (const [name, element] of this.#elements) {
      element.classList.toggle("visited", visited.has(name));
      element.classList.toggle("selected", name === selected);
      element.classList.toggle("current", element === current);
      element.ariaCurrent = element === current ? "step" : null;
    }
    for (const arrow of this.canvas.querySelectorAll(".arrow")) {
      const moves = arrow.dataset.moves.split(" ");
      arrow.classList.toggle(
        "taken",
        moves.some((move) => taken.has(move)),
      );
    }
    this.#foldAll.hidden = !workflow.machines.length;
    this.#foldAll.textContent = this.#allUnfolded ? "Fold all" : "Unfold all";
    if (this.#following && this.#shownAs(this.#home)) this.#viewport.centre(this.#shownAs(this.#home));
  }
}

/** The machines around a state or machine, outermost first, and then itself. */
function lineage(name) {
  return name.split(".").map((_, index, parts) => parts.slice(0, index + 1).join("."));
}

function around(name) {
  return lineage(name).slice(0, -1);
}
