// Talking to the server: the key that every request carries, readings, actions and pushed updates.

const SILENCE_MILLISECONDS = 6000;
const RETRY_MILLISECONDS = 1000;

/** What the server answered in place of a result. */
export class Refusal extends Error {
  constructor({ message, hint }, status) {
    super(message);
    Object.assign(this, { hint, status });
  }
}

/** Take a token or a ticket out of the address. It stays with this tab, which outlasts a reload. */
export async function takeKey() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!given.has("token") && !given.has("ticket")) return;
  history.replaceState(null, "", location.pathname);
  const key = given.get("token") ?? crypto.randomUUID();
  sessionStorage.setItem("key", key);
  // If the ticket has lapsed, the first reading is refused, and says what to do.
  if (given.has("ticket")) await post("ticket", { ticket: given.get("ticket"), key }).catch(console.warn);
}

async function request(path, options) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("key")}`, "Content-Type": "application/json" };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Refusal({ message: "The page cannot reach gtd.", hint: "Check that it is still running." });
  });
  if (response.ok) return response;
  throw new Refusal(await response.json().catch(() => ({ message: response.statusText })), response.status);
}

const post = (path, body) => request(path, { method: "POST", body: JSON.stringify(body) });

/** The server's addresses for one job of a fleet, or with no job for the one worktree. */
export class Server {
  constructor(job) {
    this.job = job;
  }

  async get(name, query) {
    return (await request(this.#address(name, query))).json();
  }

  async act(action, body = {}) {
    return (await post(this.#address(`actions/${action}`), body)).json();
  }

  /** Hand on each update until `signal` ends it, connecting again after a fault or a silence. */
  async follow({ onUpdate, onFault, signal }) {
    while (!signal.aborted) {
      const fault = await this.#listen(onUpdate, signal).catch((error) => error);
      if (!signal.aborted) onFault(fault);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }

  async #listen(onUpdate, signal) {
    const silence = new AbortController();
    const listenFor = () => setTimeout(() => silence.abort(), SILENCE_MILLISECONDS);
    let timer = listenFor();
    try {
      const response = await request(this.#address("updates"), { signal: AbortSignal.any([signal, silence.signal]) });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      let rest = "";
      for (let part = await reader.read(); !part.done; part = await reader.read()) {
        clearTimeout(timer);
        const lines = (rest + part.value).split("\n");
        rest = lines.pop();
        for (const line of lines) onUpdate(JSON.parse(line));
        timer = listenFor();
      }
    } finally {
      clearTimeout(timer);
      silence.abort();
    }
  }

  #address(name, query = {}) {
    const pairs = Object.entries({ ...query, job: this.job }).flatMap(([key, value]) =>
      [value ?? []].flat().map((each) => [key, String(each)]),
    );
    return `api/${name}?${new URLSearchParams(pairs)}`;
  }
}
