// What a person has typed and not yet sent. The browser keeps it, so that a reload loses nothing.

export class Drafts {
  #key;
  #values;

  /** `place` says what the drafts are about: they come back only there. */
  constructor(...place) {
    this.#key = JSON.stringify(["gtd", ...place]);
    this.#values = new Map(JSON.parse(localStorage.getItem(this.#key)));
  }

  get(name) {
    return this.#values.get(name);
  }

  set(name, value) {
    if (value === undefined) this.#values.delete(name);
    else this.#values.set(name, value);
    if (this.#values.size) localStorage.setItem(this.#key, JSON.stringify([...this.#values]));
    else localStorage.removeItem(this.#key);
  }

  clear() {
    this.#values.clear();
    localStorage.removeItem(this.#key);
  }
}
