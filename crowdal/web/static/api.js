// The task API. Every call is safe to send twice, so one that gets no reply is sent until it does.

const TIMEOUT_MS = 15000;
const FIRST_PAUSE_MS = 400;
const LONGEST_PAUSE_MS = 4000;
const TRY_AGAIN = new Set([408, 429, 502, 503, 504]);

export class Refusal extends Error {
  constructor(status, detail) {
    super(typeof detail === "string" ? detail : `The server answered with error ${status}.`);
    this.status = status;
  }
}

/** `onConnection(false)` is called when a request fails, and `(true)` when it gets through. */
export function createApi(token, onConnection) {
  async function attempt(method, path, body) {
    const response = await fetch(`/api/v1/${path}`, {
      method,
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
      cache: "no-store",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (TRY_AGAIN.has(response.status)) return null;
    if (response.ok) return response.json();
    const problem = await response.json().catch(() => ({}));
    return new Refusal(response.status, problem.detail);
  }

  async function call(method, path, body) {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const reply = await attempt(method, path, body).catch(() => null);
      onConnection(reply !== null);
      if (reply instanceof Refusal) throw reply;
      if (reply !== null) return reply;
      // Spread out, so that a restarted server is not met by every page at once.
      await untilOnline(pause * (0.5 + Math.random() / 2));
    }
  }

  const onTask = (id, verb, body) => call("POST", `tasks/${encodeURIComponent(id)}/${verb}`, body);
  return {
    me: () => call("GET", "me"),
    next: (campaign) => call("POST", `campaigns/${encodeURIComponent(campaign)}/tasks/next`),
    answer: (id, label) => onTask(id, "answer", { label }),
    skip: (id) => onTask(id, "skip"),
    undo: (id) => onTask(id, "undo"),
    flag: (id, comment) => onTask(id, "flag", { comment }),
  };
}

function untilOnline(longestMs) {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(Math.round(longestMs));
    addEventListener("online", resolve, { signal });
    setTimeout(resolve, longestMs);
  });
}
