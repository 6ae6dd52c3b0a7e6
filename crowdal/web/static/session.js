// One annotator's run of tasks: what is on screen, what can be undone, and one request at a time.

import { Refusal } from "./api.js";

const PAUSED_POLL_SECONDS = 2;
const MOVED_ON = {
  404: "That item is no longer available, so nothing was saved for it.",
  409: "That item was already dealt with, perhaps in another tab. What was saved first stands.",
  410: "That item was open too long and its place has been taken, so your answer was not saved or paid.",
};

export class Session {
  busy = false;
  #api;
  #view;
  #campaign;
  #task = null;
  #undoable = null;
  #poll;

  constructor(api, view) {
    this.#api = api;
    this.#view = view;
  }

  get hasTask() {
    return this.#task !== null;
  }

  /** Catches up with the server: at the start, and whenever another tab may have moved on. */
  sync() {
    return this.#run(() => this.#catchUp());
  }

  answer(label, wording) {
    return this.#finishTask((id) => this.#api.answer(id, label), `Last answer saved: ${wording}`);
  }

  skip() {
    return this.#finishTask((id) => this.#api.skip(id), "Skipped");
  }

  undo() {
    if (!this.#undoable) return;
    return this.#act(
      async () => {
        const reply = await this.#api.undo(this.#undoable);
        this.#undoable = null;
        await this.#show(reply, "Undone. Answer this item again.");
      },
      (refusal) => `That could not be undone. ${refusal.message}`,
    );
  }

  flag(comment) {
    if (!this.#task) return;
    return this.#act(
      async () => {
        await this.#api.flag(this.#task.id, comment);
        this.#view.showFlagged();
      },
      (refusal) => `Your flag was not saved. ${refusal.message}`,
    );
  }

  #finishTask(send, receipt) {
    if (!this.#task) return;
    const { id } = this.#task;
    return this.#act(
      async () => {
        const reply = await send(id);
        this.#undoable = id;
        await this.#show(reply, receipt);
      },
      (refusal) => MOVED_ON[refusal.status] ?? `That was not saved. ${refusal.message}`,
    );
  }

  /** Something the annotator did. If it is refused, says so and goes on from the server's state. */
  #act(request, explain) {
    return this.#run(async () => {
      this.#view.showNotice("");
      this.#view.setSending(true);
      try {
        await request();
      } catch (error) {
        if (!(error instanceof Refusal) || error.status === 401) throw error;
        this.#view.showNotice(explain(error));
        await this.#catchUp();
      } finally {
        this.#view.setSending(false);
      }
    });
  }

  async #run(work) {
    if (this.busy) return;
    this.busy = true;
    try {
      await work();
    } catch (error) {
      clearTimeout(this.#poll);
      this.#task = this.#undoable = null;
      const isBadLink = error instanceof Refusal && [401, 404].includes(error.status);
      this.#view.showScreen(isBadLink ? "bad-link" : "error", error.message);
    } finally {
      this.busy = false;
      this.#view.setUndoable(this.#undoable !== null);
    }
  }

  async #catchUp() {
    const me = await this.#api.me();
    this.#campaign = me.campaign;
    this.#undoable = me.last_task;
    this.#view.showProfile(me);
    await this.#askForNext();
  }

  async #askForNext() {
    await this.#show(await this.#api.next(this.#campaign));
  }

  async #show(reply, receipt = "") {
    clearTimeout(this.#poll);
    if (reply.progress) this.#view.showProgress(reply.progress);
    if (reply.status === "task") {
      // Drawing the same task again would lose the scroll position and restart its audio.
      if (receipt || !isSame(reply.task, this.#task)) await this.#view.showTask(reply.task, receipt);
      this.#task = reply.task;
      return;
    }
    this.#task = null;
    this.#view.showScreen(reply.status, reply.reason);
    if (reply.status !== "done") this.#pollAfter(reply.retry_after ?? PAUSED_POLL_SECONDS);
  }

  #pollAfter(seconds) {
    this.#poll = setTimeout(() => {
      // A hidden page would take a task that nobody is looking at.
      if (document.hidden || this.busy) this.#pollAfter(seconds);
      else this.#run(() => this.#askForNext());
    }, 1000 * Math.max(seconds, 0.5));
  }
}

function isSame(task, other) {
  return task.id === other?.id && String(task.classes) === String(other.classes);
}
